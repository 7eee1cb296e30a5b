name: semhub

x-common: &common
  build: .
  init: true
  restart: unless-stopped

x-dask: &dask
  <<: *common
  profiles: [dask]
  networks: [dask]
  healthcheck:
    disable: true

services:
  hub:
    <<: *common
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - project:/project
    networks: [default, dask]
    stop_grace_period: 1m

  scheduler:
    <<: *dask
    command: dask scheduler --no-dashboard --dashboard-address 127.0.0.1:8787

  worker:
    <<: *dask
    command: dask worker tcp://scheduler:8786 --no-dashboard --dashboard-address 127.0.0.1:0
    depends_on: [scheduler]
    deploy:
      replicas: 2

networks:
  # Dask runs whatever code it is sent, so nothing but the hub can reach it.
  dask:
    internal: true

volumes:
  project:
