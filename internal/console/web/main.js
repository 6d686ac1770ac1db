// Starts the console.

import { follow } from "./follow.js";
import { startHeartbeats } from "./heartbeat.js";
import { settleDebts } from "./race.js";
import { show } from "./screen.js";
import { frame } from "./views/frame.js";

show(frame);
follow();
startHeartbeats();
settleDebts();
