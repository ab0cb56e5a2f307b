// A kNN that speaks refknn's protocol. Put your own search in place of `search`.
//
//     refknn test --keep-running -- node examples/adapter.js

function distance(x, y, p) {
  const gaps = x.map((value, axis) => Math.abs(value - y[axis]));
  if (p === Infinity) return gaps.reduce((largest, gap) => Math.max(largest, gap));
  return gaps.reduce((sum, gap) => sum + gap ** p, 0) ** (1 / p);
}

function search(points, query, k, p) {
  const all = points.map((point, index) => [index, distance(point, query, p)]);
  return all.sort((a, b) => a[1] - b[1]).slice(0, k);
}

let n, k, p, points;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const words = line.split(" ");
  if (words[0] === "refknn") {
    [n, , , k, p] = words.slice(3).map(Number);
    points = [];
    if (words[1] !== "1" || words[2] !== "neighbors") {
      console.log("unsupported");
      process.exit();
    }
  } else if (points.length < n) {
    points.push(words.map(Number));
  } else {
    console.log(search(points, words.map(Number), k, p).map((pair) => pair.join(":")).join(" "));
  }
});
