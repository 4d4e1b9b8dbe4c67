import json
import subprocess

import pytest
from queues import ID_RECIPE, ID_TABLE, eventually, running, stop


def round_trip(lariat, google, status=0, **env):
    """Uses gRPC and REST, and gives what lariat said."""
    table = google.create_table(f"t{len(list(lariat.folder.glob('r*')))}", ID_TABLE)
    recipe = lariat.write(f"r{table[-1]}", ID_RECIPE)
    done = lariat("run", recipe, "-o", table, stdin='{"id":1}', status=status, env=env)
    assert google.table(table.split("/")[-1])["count"] == (status == 0)
    assert "secret" not in done.err and "PRIVATE" not in done.err
    return done.err


def key_file(lariat, google, name="key.json", **members):
    return str(
        lariat.write(
            name, json.dumps({"token_uri": f"http://127.0.0.1:{google.port}/token", **members})
        )
    )


def test_a_service_account_signs_its_request(lariat, secure_google, tls_files):
    key = tls_files[0]
    public = subprocess.run(
        ["openssl", "pkey", "-in", key, "-pubout"], capture_output=True, text=True, check=True
    )
    secure_google.faults(publicKey=public.stdout)
    file = key_file(
        lariat,
        secure_google,
        type="service_account",
        client_email="a@p.example",
        private_key=key.read_text(),
    )
    round_trip(lariat, secure_google, GOOGLE_APPLICATION_CREDENTIALS=file)


def test_a_user_is_found_in_the_usual_folder(lariat, secure_google):
    user = {
        "type": "authorized_user",
        "client_id": "c",
        "client_secret": "secret",
        "refresh_token": "secret/&=",
    }
    key_file(lariat, secure_google, "config/application_default_credentials.json", **user)
    config = str(lariat.folder / "config")
    assert "invalid_grant" in round_trip(lariat, secure_google, 4, CLOUDSDK_CONFIG=config)
    secure_google.faults(refreshToken="secret/&=")
    round_trip(lariat, secure_google, CLOUDSDK_CONFIG=config)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"type":"external_account"}', "`external_account`"),
        ('{"type":"service_account","client_email":"a","private_key":"secret"}', "cannot sign"),
        ('{"private_key": secret}', "not JSON"),
    ],
)
def test_an_unusable_file_is_named_and_not_quoted(lariat, secure_google, content, reason):
    local = f'{{"token_uri":"http://127.0.0.1:{secure_google.port}/token",'
    file = str(lariat.write("key.json", content.replace("{", local)))
    said = round_trip(lariat, secure_google, 4, GOOGLE_APPLICATION_CREDENTIALS=file)
    assert reason in said and "key.json" in said


def test_without_any_credentials_it_says_what_to_set(lariat, secure_google, nowhere):
    assert "GOOGLE_APPLICATION_CREDENTIALS" in round_trip(
        lariat, secure_google, 4, GCE_METADATA_HOST=nowhere
    )


def test_tokens_are_renewed_before_they_expire(lariat, secure_google):
    google = secure_google
    google.faults(tokenSeconds=4)
    queue = google.subscribe("q")
    with running(lariat, "run", lariat.write("r", ID_RECIPE), queue, "-o", "rows") as process:
        eventually(
            lambda: google.publish("q", ['{"id":1}']) or google.faults().get("token", 0) >= 3
        )
        stop(process)
    assert "unauthenticated" not in google.faults()


def test_an_unknown_certificate_is_refused(lariat, secure_google, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate" in round_trip(lariat, secure_google, 4)
    assert (
        "certificate" in lariat("copy", "-", secure_google.subscribe("q"), stdin="x", status=4).err
    )
    assert not {"tables.get", "Publish"} & set(secure_google.faults())


def test_a_certificate_for_another_name_is_refused(lariat, secure_google):
    other = {"LARIAT_PUBSUB_ENDPOINT": f"https://127.0.0.1:{secure_google.front_port}"}
    assert (
        "mismatch"
        in lariat("copy", "-", secure_google.subscribe("q"), stdin="x", status=4, env=other).err
    )


def test_a_token_never_goes_in_the_clear(lariat, secure_google):
    plain = f"http://127.0.0.1:{secure_google.port}"
    assert "https://" in round_trip(lariat, secure_google, 2, LARIAT_BIGQUERY_ENDPOINT=plain)
