# `site` serves pages and scores, without torch. `training` adds the extra "baselines".
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/affectboard && /opt/affectboard/bin/pip install --no-cache-dir -c constraints.txt ".[s3]"

FROM build AS build-training
RUN /opt/affectboard/bin/pip install --no-cache-dir -c constraints.txt ".[s3,baselines]"

FROM python:3.11-slim AS runtime
RUN useradd --create-home --uid 1000 affectboard && install -d -m 700 -o affectboard /data
ENV PATH=/opt/affectboard/bin:$PATH AFFECTBOARD_HOME=/data HF_HOME=/data/cache/models PYTHONUNBUFFERED=1
USER affectboard
WORKDIR /data
ENTRYPOINT ["affectboard-admin"]

FROM runtime AS training
COPY --from=build-training /opt/affectboard /opt/affectboard
CMD ["worker", "training"]

FROM runtime AS site
COPY --from=build /opt/affectboard /opt/affectboard
EXPOSE 8000
CMD ["web", "--bind", "0.0.0.0:8000"]
