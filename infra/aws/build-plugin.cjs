const { execSync } = require('node:child_process');

/** Builds before each packaging, so that a stale bundle is never deployed. */
module.exports = class BuildPlugin {
  constructor({ serviceDir }) {
    const build = () => execSync('npm run --silent build', { cwd: serviceDir, stdio: 'inherit' });
    this.hooks = {
      'before:package:createDeploymentArtifacts': build,
      'before:deploy:function:packageFunction': build,
    };
  }
};
