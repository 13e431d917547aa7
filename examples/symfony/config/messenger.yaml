# Symfony 8.2 and later: copy to config/packages/messenger.yaml.
framework:
  messenger:
    identity_stamps: true

    transports:
      game_events_in:
        dsn: '%env(EVENT_TRANSPORT_DSN)%'
        serializer: messenger.transport.interop_serializer
        options:
          exchange: { type: topic }
          queues:
            # A queue of your own. Sharing the statistics queue would split the events between you.
            app.game_events:
              binding_keys: [game.session.completed.v1]

      game_events_out:
        dsn: '%env(EVENT_TRANSPORT_DSN)%'
        serializer: messenger.transport.interop_serializer
        options:
          exchange: { type: topic, default_publish_routing_key: game.session.completed.v1 }
          queues: []
          confirm_timeout: 5

    routing:
      App\Message\GameSessionCompleted: game_events_out
