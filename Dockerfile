FROM python:3.12-slim
ENV PYTHONUNBUFFERED=1 MEMORY_DATA_DIR=/data MEMORY_MODEL_DIR=/data/models
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps -e . \
    && useradd --create-home memory \
    && install -d -o memory /data
USER memory
EXPOSE 8000
CMD ["python", "manage.py", "memory_serve", "--host", "0.0.0.0", "--no-upkeep"]
