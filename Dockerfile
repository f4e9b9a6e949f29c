FROM python:3.11-slim

# Chromium renders pages that are empty without scripts. To leave it out: --build-arg WITH_CHROMIUM=no
# Playwright's driver needs libatomic1.
ARG WITH_CHROMIUM=yes
RUN if [ "$WITH_CHROMIUM" = yes ]; then \
        apt-get update && apt-get install --yes --no-install-recommends chromium-headless-shell libatomic1 \
        && rm -r /var/lib/apt/lists/*; \
    fi

# git and ssh read repositories, and Tesseract reads scans.
# For more languages: --build-arg OCR="tesseract-ocr tesseract-ocr-deu". For none: OCR=
ARG OCR=tesseract-ocr
RUN apt-get update && apt-get install --yes --no-install-recommends git openssh-client $OCR \
    && rm -r /var/lib/apt/lists/*

WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir --no-deps --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --system --home-dir /data orbweave \
    && install --directory --owner orbweave --mode 700 /data

USER orbweave
WORKDIR /data
ENV ORBWEAVE_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["orbweave"]
CMD ["serve", "--host", "0.0.0.0"]
