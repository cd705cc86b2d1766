# Added to compose.yaml, this makes real VMs. Its name gives it a database apart from the demo's.
name: migd

services:
  migd:
    # Nobody else may read a credentials file.
    user: ${CREDENTIALS_OWNER:?the numeric id of the user who owns the credentials file}
    environment:
      MIGD_DEMO: "false"
      GOOGLE_APPLICATION_CREDENTIALS: /etc/google/credentials.json
    volumes:
      - type: bind
        source: ${GOOGLE_APPLICATION_CREDENTIALS:?the path of a Google credentials file}
        target: /etc/google/credentials.json
        read_only: true
        bind: {create_host_path: false}
