// Drives a server with MarkLogic's Node client, and prints what came back. test_clients.py runs it.
const marklogic = require("marklogic");

const [port, user, password] = process.argv.slice(2);
const db = marklogic.createDatabaseClient({ host: "127.0.0.1", port, user, password, authType: "basic" });
const op = marklogic.planBuilder;
const book = (id, title) => ({ book: { id, title, price: 1 } });

async function main() {
  const seen = {};
  await db.documents.write({ uri: "/node/a b.json", content: book(21, "Één"), collections: ["node"] }).result();
  const many = await db.documents
    .write([
      { uri: "/node/2.json", content: book(22, "Two"), metadataValues: { by: "node" } },
      { extension: "xml", directory: "/node/", contentType: "application/xml", content: "<note/>" },
    ])
    .result();
  seen.generated = many.documents.some(({ uri }) => /^\/node\/\d+\.xml$/.test(uri));
  await db.documents.write({ uri: "/node/2.json", collections: ["later"] }).result();
  seen.one = (await db.documents.read("/node/a b.json").result())[0].content;
  const uris = ["/node/a b.json", "/absent.json", "/node/2.json"];
  const read = await db.documents.read({ uris, categories: ["content", "metadata"] }).result();
  seen.many = read.map((found) => [found.uri, found.content.book.id, found.collections]);
  seen.none = await db.documents.read(["/absent.json", "/gone.json"]).result();

  const plan = op.fromView("library", "book", "").where(op.ge(op.col("id"), op.param("low"))).select("id").orderBy("id");
  const bindings = { low: 21 };
  seen.rows = (await db.rows.query(plan, { bindings, columnTypes: "header" })).rows;
  seen.arrays = await db.rows.query(plan, { bindings, structure: "array", columnTypes: "header" });
  seen.csv = await db.rows.query(plan, { bindings, format: "csv" });
  seen.streamed = [];
  for await (const part of db.rows.queryAsStream(plan, "object", { bindings, columnTypes: "header" })) {
    seen.streamed.push(part.content ?? part);
  }
  seen.empty = (await db.rows.query(plan, { bindings: { low: 99 } })) ?? null;
  seen.fault = await db.rows.query(op.fromView("library", "nowhere")).catch((error) => error.statusCode);

  await db.graphs.write("/node", "text/turtle", "<urn:a> <urn:says> 'hello' .").result();
  const query = "SELECT ?word { ?who <urn:says> ?word }";
  const answer = await db.graphs
    .sparql({ contentType: "application/sparql-results+json", query, bindings: { who: "urn:a" } })
    .result();
  seen.word = answer.results.bindings[0].word.value;

  await db.documents.remove(["/node/a b.json", "/node/2.json"]).result();
  seen.exists = (await db.documents.probe("/node/2.json").result()).exists;
  seen.connected = (await db.checkConnection().result()).connected;
  console.log(JSON.stringify(seen));
}

main().finally(() => db.release());
