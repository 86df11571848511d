// Runs SQL on a trace with the WebAssembly engine of Perfetto's UI, and no browser.
//
//     node perfetto_sql.mjs ENGINE_FOLDER TRACE QUERY...
//
// Each query returns one column of text. Prints a JSON array with the rows of each.
import fs from 'fs';
import vm from 'vm';

const [engineFolder, tracePath, ...queries] = process.argv.slice(2);

// From trace_processor.proto: each method's number, and the fields of its argument and result.
const APPEND = {method: 1, argument: 101, result: 201};
const FINALIZE = {method: 2, argument: 100, result: 202};
const QUERY = {method: 3, argument: 103, result: 203};
const [RESULT_ERROR, RESULT_BATCH, BATCH_STRINGS] = [2, 3, 5];

function varint(value) {
  const bytes = [];
  for (; value > 127; value >>>= 7) {
    bytes.push(value & 127 | 128);
  }
  return Buffer.from([...bytes, value]);
}

const integerField = (number, value) => Buffer.concat([varint(number * 8), varint(value)]);
const bytesField = (number, bytes) =>
    Buffer.concat([varint(number * 8 + 2), varint(bytes.length), bytes]);

// Every length-delimited field of that number.
function fieldsOf(message, number) {
  let at = 0;
  function readVarint() {
    let value = 0;
    for (let scale = 1;; scale *= 128) {
      value += (message[at] & 127) * scale;
      if (message[at++] < 128) {
        return value;
      }
    }
  }
  const found = [];
  while (at < message.length) {
    const key = readVarint();
    const wireType = key & 7;
    const prefix = wireType === 0 || wireType === 2 ? readVarint() : 0;
    const size = {0: 0, 1: 8, 2: prefix, 5: 4}[wireType];
    if (wireType === 2 && key >> 3 === number) {
      found.push(message.subarray(at, at + size));
    }
    at += size;
  }
  return found;
}

// The engine expects to be a web worker, and to fetch its WebAssembly.
Object.assign(globalThis, {
  self: globalThis,
  importScripts() {},
  location: {href: ''},
  XMLHttpRequest: class {
    open(_, url) {
      this.response = fs.readFileSync(`${engineFolder}/${url}`);
    }
    send() {}
  },
});
console.log = console.error;
vm.runInThisContext(fs.readFileSync(`${engineFolder}/engine_bundle.js`, 'utf8'));
let replies = [];
const port = {postMessage: reply => replies.push(reply)};
self.onmessage({data: port});
await new Promise(resolve => setTimeout(resolve, 50));

let sequence = 0;
function call({method, argument, result}, payload) {
  replies = [];
  const request = [integerField(1, sequence++), integerField(2, method)];
  if (payload) {
    request.push(bytesField(argument, payload));
  }
  port.onmessage({data: bytesField(1, Buffer.concat(request))});
  const results = fieldsOf(Buffer.concat(replies), 1).flatMap(reply => fieldsOf(reply, result));
  const error = results.flatMap(each => fieldsOf(each, RESULT_ERROR)).join('');
  if (error) {
    console.error(error);
    process.exit(1);
  }
  return results;
}

function query(sql) {
  return call(QUERY, bytesField(1, Buffer.from(sql)))
      .flatMap(result => fieldsOf(result, RESULT_BATCH))
      .flatMap(batch => fieldsOf(batch, BATCH_STRINGS))
      .flatMap(cells => cells.toString().split('\0').slice(0, -1));
}

const trace = fs.readFileSync(tracePath);
for (let at = 0; at < trace.length; at += 1 << 22) {
  call(APPEND, trace.subarray(at, at + (1 << 22)));
}
call(FINALIZE);
process.stdout.write(JSON.stringify(queries.map(query)));
