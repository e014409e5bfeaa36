// The one player, which shows whichever video was clicked last.

const media = byId("video");
const playing = { video: null, stopAt: Infinity, from: 0, frame: 0 };

function showNotice(...parts) {
  byId("notice").replaceChildren(...parts);
  byId("notice").hidden = !parts.length;
}

function select(video) {
  if (playing.video === video) return;
  playing.video = video;
  const [width, height] = video.size[0] ? video.size : [16, 9];
  byId("screen").style.setProperty("--aspect", width / height);
  byId("poster").hidden = true;
  showNotice();
  media.hidden = false;
  media.src = video.url;
  byId("details").replaceChildren(...details(video));
  for (const card of document.querySelectorAll(".card")) card.classList.toggle("current", card.video === video);
}

function cue(video, start, end = Infinity) {
  select(video);
  Object.assign(playing, { from: start, stopAt: end });
  if (media.hidden) showFailure();
  else media.currentTime = start;
}

function play(video, start, end) {
  cue(video, start, end);
  byId("player").classList.add("open");
  // A file that cannot be played is reported by the error event.
  if (!media.hidden) media.play().catch(() => {});
}

function showFailure() {
  const { video, from } = playing;
  media.pause();
  media.hidden = true;
  const still = video.stills.find(([seconds]) => seconds >= from) ?? video.stills.at(-1);
  if (still) Object.assign(byId("poster"), { src: still[1], hidden: false });
  byId("overlay").replaceChildren();
  showNotice(
    element("strong", {}, "This browser cannot play the video."),
    element("span", {}, "Its format may not be one for the web, or it has moved since the report was written."),
    element("span", {}, element("a", { href: video.url }, "Open the file"), ` in a player, at ${clock(from)}.`),
  );
}

function follow() {
  cancelAnimationFrame(playing.frame);
  if (media.hidden) return;
  const seconds = media.currentTime;
  if (seconds >= playing.stopAt) {
    playing.stopAt = Infinity;
    media.pause();
  }
  byId("overlay").replaceChildren(...boxesAt(playing.video, seconds));
  byId("details").style.setProperty("--now", `${(100 * seconds) / durationOf(playing.video)}%`);
  if (!media.paused) playing.frame = requestAnimationFrame(follow);
}

for (const event of ["play", "seeked", "timeupdate", "loadeddata"]) media.addEventListener(event, follow);
// Leaving the clicked segment with the player's own controls means watching on.
media.addEventListener("seeking", () => {
  if (media.currentTime > playing.stopAt) playing.stopAt = Infinity;
});
media.addEventListener("error", showFailure);
// A file whose sound alone can be decoded raises no error.
media.addEventListener("loadedmetadata", () => media.videoWidth || showFailure());
