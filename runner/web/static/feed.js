// Asks for the news of a run or an episode. Each reply has only the frames that we lack.
import { get } from "../shared/api.js";
import { sleep } from "../shared/dom.js";

const WAIT = { live: 120, resting: 1000 };

/** Yields each reply, or an Error. It never stops: a run may go on or be made again, and a server may come back. */
export async function* newsOf(source, isInSight) {
  let [edition, since] = ["", 0];
  for (;;) {
    const news = await get("api/news", { ...source, edition, since }).catch((error) => error);
    let wait = WAIT.resting;
    if (!(news instanceof Error)) {
      [edition, since] = [news.edition, (news.opening ? 0 : since) + news.frames.length];
      if (since < news.total) wait = 0;
      else if ((news.summary.live || news.controls) && isInSight()) wait = WAIT.live;
    }
    yield news;
    await sleep(wait);
  }
}
