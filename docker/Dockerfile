# `site` serves pages and scores, without torch. `training` adds the extra "baselines".
# `sandbox` has the same packages, and is the default image for scorers and teams' code.
ARG BASE=python:3.11-slim

FROM $BASE AS tools
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir "uv>=0.8" \
    && python -m venv --without-pip /opt/affectboard
ENV PATH=/opt/affectboard/bin:/opt/uv/bin:$PATH VIRTUAL_ENV=/opt/affectboard UV_NO_CACHE=1
WORKDIR /source

# The packages come apart from Affectboard itself, so that a change to its code rebuilds little.
FROM tools AS site-packages
COPY pyproject.toml constraints.txt docker/trim.sh ./
# The site itself never uses pandas.
RUN uv pip install -c constraints.txt -r pyproject.toml --extra s3 && uv pip uninstall pandas \
    && bash trim.sh

FROM site-packages AS baseline-packages
# With "cuda", torch is the build of several GB that can use a GPU.
ARG TORCH=cpu
RUN case "$TORCH" in cpu) backend=--torch-backend=cpu ;; cuda) backend= ;; \
      *) echo "TORCH must be cpu or cuda" >&2; exit 1 ;; esac \
    && uv pip install $backend -c constraints.txt -r pyproject.toml --extra baselines \
    && bash trim.sh

FROM tools AS affectboard
COPY . .
RUN uv pip install --no-deps --prefix /own . && python -m compileall -q -s /own -p "$VIRTUAL_ENV" /own/lib

FROM $BASE AS runtime
ARG SITE_UID=1000
# The base has no compiled standard library, and a container could not keep what it compiles.
RUN useradd --create-home --no-log-init --uid "$SITE_UID" affectboard && install -d -m 700 -o affectboard /data \
    && python -m compileall -q -x '/(tests?|lib2to3|site-packages|idlelib|tkinter)/' \
       "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
ENV PATH=/opt/affectboard/bin:$PATH PYTHONUNBUFFERED=1
USER affectboard

FROM runtime AS sandbox
COPY --from=baseline-packages /opt/affectboard /opt/affectboard
COPY --from=affectboard /own /opt/affectboard

FROM sandbox AS training
ENV AFFECTBOARD_HOME=/data HF_HOME=/data/cache/models
WORKDIR /data
ENTRYPOINT ["affectboard-admin"]
CMD ["worker", "training"]

FROM runtime AS site
COPY --from=site-packages /opt/affectboard /opt/affectboard
COPY --from=affectboard /own /opt/affectboard
ENV AFFECTBOARD_HOME=/data
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["affectboard-admin"]
CMD ["web", "--bind", "0.0.0.0:8000"]
