"""Serves moto as LocalStack serves AWS: every service on port 4566, and BUCKET.s3.* as a bucket."""

import re

import nameserver
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.s3.models import S3Backend
from werkzeug.serving import run_simple

VIRTUAL_HOST = re.compile(r"(.+)\.s3\.")
ACCOUNT_KEY = re.compile(r"Credential=(\d{12})/")
moto = DomainDispatcherApplication(create_backend_app)

# In AWS and LocalStack every bucket has this encryption until it is given another, and ACK
# relies on that. moto has no default.
DEFAULT_ENCRYPTION = {"Rule": {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}}
S3Backend.get_bucket_encryption = lambda self, name: self.get_bucket(name).encryption or DEFAULT_ENCRYPTION


def gateway(environ, start_response):
    if environ["PATH_INFO"] == "/_localstack/health":
        start_response("200 OK", [("Content-Type", "application/json")])
        return [b'{"services": {"s3": "available", "sts": "available"}}']

    # moto reads host names by AWS's rules, so it is given every request in path style.
    if bucket := VIRTUAL_HOST.match(environ.get("HTTP_HOST", "")):
        for key in ("PATH_INFO", "RAW_URI", "REQUEST_URI"):
            environ[key] = "/" + bucket[1] + re.sub(r"^/(?=\?|$)", "", environ[key])
    # LocalStack takes an access key of 12 digits as the account to act in.
    if account := ACCOUNT_KEY.search(environ.get("HTTP_AUTHORIZATION", "")):
        environ["HTTP_X_MOTO_ACCOUNT_ID"] = account[1]
    environ["HTTP_HOST"] = "localhost:4566"
    return moto(environ, start_response)


# Loading S3 takes seconds, which the first request should not pay.
moto.app_instances["s3"] = create_backend_app("s3")
nameserver.start()
run_simple("0.0.0.0", 4566, gateway, threaded=True)
