# A whole cluster in 1 GiB. docs/operations.md describes the variables.
#
#     docker-compose up -d
#     docker-compose up -d --scale historical=3

x-service: &service
  image: ${HENGE_IMAGE:-henge}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: json-file, options: {max-size: 20m, max-file: "3"}}

# The network is private. The nodes refuse to be published beyond 127.0.0.1 without a password. That has another
# name here, so that an empty one does not override settings.env.
x-settings: &settings
  HENGE_LISTEN: 0.0.0.0
  HENGE_URL: http://broker:8082 # for `docker-compose exec SERVICE henge`
  PUBLISH_ADDRESS: ${PUBLISH_ADDRESS:-127.0.0.1}
  ADMIN_PASSWORD: ${HENGE_ADMIN_PASSWORD-}

x-node: &node
  <<: *service
  environment: *settings
  env_file: [settings.env]
  depends_on: [redis, seaweedfs]

services:
  redis:
    <<: *service
    # The other services start after this one, and use the image that it builds.
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: redis
    volumes: ["secrets:/secrets", "redis:/data"]
    environment:
      REDIS_MEMORY: ${REDIS_MEMORY:-64m}
    mem_limit: ${REDIS_MEMORY:-64m}

  seaweedfs:
    <<: *service
    command: seaweedfs
    depends_on: [redis]
    volumes: ["secrets:/secrets", "seaweedfs:/data"]
    environment:
      SEAWEEDFS_ALLOW_UNSYNCED: ${SEAWEEDFS_ALLOW_UNSYNCED:-false}
    mem_limit: ${SEAWEEDFS_MEMORY:-256m}

  coordinator:
    <<: *node
    command: coordinator
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:${COORDINATOR_PORT-8081}:8081"]
    # A nameless volume, here and below, gives each container scratch space of its own.
    volumes: ["secrets:/secrets", "/data"]
    mem_limit: ${COORDINATOR_MEMORY:-64m}

  overlord:
    <<: *node
    command: overlord --allow-local /input
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:${OVERLORD_PORT-8090}:8090"]
    volumes: ["secrets:/secrets", "/data", "${INPUT_DIR:-./input}:/input:ro"]
    mem_limit: ${OVERLORD_MEMORY:-320m}

  historical:
    <<: *node
    command: historical
    # Each locks a cache folder of its own in the one volume, and finds it again after a restart.
    volumes: ["secrets:/secrets", "historical:/data"]
    stop_grace_period: 90s
    mem_limit: ${HISTORICAL_MEMORY:-192m}

  broker:
    <<: *node
    command: broker
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:${BROKER_PORT-8082}:8082"]
    volumes: ["secrets:/secrets", "/data"]
    mem_limit: ${BROKER_MEMORY:-128m}

volumes:
  secrets:
  redis:
  seaweedfs:
  historical:
