# Merge into the compose file of your mail server, and put Postfix and Dovecot on the network too.
services:
  spamsvm:
    image: localhost/spamsvm # `docker compose build` in spamsvm's clone makes it
    command: [serve]
    restart: unless-stopped
    init: true
    volumes:
      - spamsvm:/data
      - ./config.toml:/data/config/spamsvm/config.toml:ro
    networks: [spamsvm] # and no ports: whoever can connect may speak for any user
networks:
  spamsvm:
    internal: true
    ipam:
      config:
        - subnet: 172.31.83.0/24
volumes:
  spamsvm:
