// A worker that ticks. A hidden tab's own timers may be slowed to one a minute, and a worker's are not.

setInterval(() => postMessage("tick"), 250);
