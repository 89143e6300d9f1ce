FROM debian:13
COPY . /tmp/tools
RUN bash /tmp/tools/install.sh \
    && apt-get install -y --no-install-recommends ca-certificates git less man-db manpages-dev \
    && rm -rf /tmp/tools /var/lib/apt/lists/* \
    && useradd --create-home --shell /bin/bash student
