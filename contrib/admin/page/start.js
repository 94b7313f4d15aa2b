$('#live').onchange = () => {
  showFreshness();
  refreshIfLive();
};
document.onvisibilitychange = refreshIfLive;
window.onhashchange = readView;
setInterval(showFreshness, 1000);
readView();
