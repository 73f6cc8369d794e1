"""Stream a drive while the daemon is killed and the broker restarted, both at random."""

import random
import time
from dataclasses import dataclass

from drivemix.records import Mark
from tests.brokers import Daemon, Mosquitto, Subscriber, wait_until
from tests.drivemixd.driving import ALL_TYPES, MODEL, Drive, uninterrupted


@dataclass
class Outcome:
    events: list
    expected: list
    repeats: int
    """Events that were published more than once, under the same id."""


def stream_through_kills(folder, kills, restarts, protocol, lean):
    """One sample a message, with a pause now and then. The seed fixes the plan, not the timing."""
    chance = random.Random(kills)
    drive, parts = Drive.simulate(7, max(2, kills * 0.4)), []
    rows = len(drive.time_s) // kills
    restart_at = chance.sample(range(kills), restarts)
    options = ["--lean"] if lean else []
    settings = {"commit_s": 0.05, "snapshot_s": 0.2, "silence_s": 3600, "protocol": protocol}
    with (
        Mosquitto(folder) as broker,
        Subscriber(broker.url) as subscriber,
        Subscriber(broker.url, "nothing") as car,
        Daemon(MODEL, broker.url, folder, *options, **settings) as daemon,
    ):
        for kill in range(kills):
            parts.append(part := drive[kill * rows : (kill + 1) * rows])
            kill_at = chance.randrange(rows // 2, rows)
            for row, payload in enumerate(part.payloads()):
                sent = car.publish("vehicles/car/signals", payload)
                time.sleep(chance.uniform(0, 0.003))
                if row == rows // 4 and kill in restart_at:
                    broker.restart()
                    wait_until(car.client.is_connected)
                if row == kill_at:
                    daemon.kill()
            # In a few rounds the next kill falls into start-up or recovery.
            daemon.start(wait=chance.random() < 0.9)
            if kill % 3 == 1:
                parts += [Mark("pause"), Mark("resume")]
                car.command("car", "pause")
                sent = car.command("car", "resume")
            wait_until(lambda: sent.is_published() if sent.rc == 0 else True)  # noqa: B023
        car.command("car", "end")
        subscriber.wait_for_end("car")
    events = subscriber.events(types=ALL_TYPES)
    published = sum(m.topic.rpartition("/")[2] in ALL_TYPES for m in subscriber.messages)
    return Outcome(events, uninterrupted(*parts, notes=not lean), published - len(events))
