FROM docker.io/library/python:3.13.11-alpine
ENV PYTHONUNBUFFERED=1
USER 65534
WORKDIR /app
CMD ["python3", "server.py"]
COPY *.py ./
