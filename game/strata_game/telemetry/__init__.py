"""What leaves the machine with the player's consent, and what comes back.

- `consent`: `Consent` is the player's choice, and the address that it names.
- `sharing`: `Sharing` adds what a running game does about it, without ever waiting.
- `event`: the event that a finished game becomes.
- `addresses`, `introduction`, `delivery`, `results` and `erasure`: each conversation with a server.
- `network`: the `Network` that a platform provides. `background` has the desktop's.
- `doctor`: the checks of `strata-relay doctor`.

Only `background` and `doctor` need threads or sockets to be imported, and only `event` needs pydantic.
"""
