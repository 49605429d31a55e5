# Flink runs inside its SQL client, and listens only on this machine.
execution.target: local
parallelism.default: 1
rest.bind-address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
