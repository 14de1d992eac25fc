// osls reads values from CommonJS only, and these are worked out from the TypeScript that `sluice run` uses too.
module.exports = { ...require('tsx/cjs/api').require('./function-resources.ts', __filename) };
