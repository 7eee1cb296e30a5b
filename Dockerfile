FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/semhub \
    && /opt/semhub/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[dask]'

FROM python:3.11-slim
COPY --from=build /opt/semhub /opt/semhub
RUN useradd --uid 1000 --create-home semhub && install --directory --owner semhub /project
ENV PATH=/opt/semhub/bin:$PATH
USER semhub
WORKDIR /project
VOLUME /project
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
# This is plain HTTP: publish the port on the host's loopback address only, or to a proxy that provides TLS.
CMD ["semhub", "serve", "--host", "0.0.0.0", "--behind-proxy"]
