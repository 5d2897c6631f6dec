FROM python:3.11-slim

# Add train for Loot Survivor networks and competitions, and hf for the trained language models.
# Either brings PyTorch, which is several GB.
ARG EXTRAS=serve

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[${EXTRAS}]" \
    && rm -r /source \
    && useradd --create-home --uid 1000 longgame

USER longgame
WORKDIR /home/longgame
# This compiles the Loot Survivor engine, so that no visitor waits for it.
RUN longgame play loot-survivor --agent reference --seed 0 > /dev/null && mkdir data runs

ENV LONGGAME_DB=/home/longgame/data/longgame.db
# The database outlasts the container, even if no volume is named.
VOLUME /home/longgame/data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
# A Hugging Face Space is reached by the names in SPACE_HOST, which has commas between them.
CMD ["sh", "-c", "exec longgame serve --host 0.0.0.0 --port 8000 ${SPACE_HOST:+--allow-host \"$SPACE_HOST\"}"]
