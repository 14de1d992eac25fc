// Plays Lambda's Node runtime for an unzipped bundle in the working directory: `node lambda-runtime.mjs HANDLER`.
import { resolve } from 'node:path';

const [, file, name] = /^(.*)\.(\w+)$/.exec(process.argv[2]);
const { [name]: handler } = await import(resolve(`${file}.mjs`));

process.on('message', async ({ event, deadline }) => {
  const context = { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => deadline - Date.now() };
  process.send(await handler(event, context));
});
process.send('ready');
