onhashchange = readAddress;
document.onvisibilitychange = refreshIfLive;
// The age of old data is seen to grow.
setInterval(() => (!live || staleness()) && render(), 1000);
readAddress();
