services:
  nncourse:
    build: .
    volumes:
      - .:/course
    network_mode: none
    init: true
    # Docker's own filters forbid the namespaces that the sandbox is made of.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
