//! The `secret/` rules.

rules! {
    SECRET_PRIVATE_KEY_HEADER: "secret/private-key-header", Blocker, "rules/secret.md",
        "A PEM, OpenSSH or PGP private key with a real body.";
    SECRET_PRIVATE_KEY_BODY: "secret/private-key-body", Blocker, "rules/secret.md",
        "A private key in DER, or in base64 without its header.";
    SECRET_PRIVATE_WEB_KEY: "secret/private-web-key", Blocker, "rules/secret.md",
        "A JSON Web Key with its private part.";
    SECRET_PUTTY_PRIVATE_KEY: "secret/putty-private-key", Blocker, "rules/secret.md",
        "A PuTTY key file.";
    SECRET_KEY_STORE: "secret/key-store", Error, "rules/secret.md",
        "A PKCS #12 or Java key store with a key in it.";
    SECRET_CREDENTIALED_CONN_STRING: "secret/credentialed-conn-string", Error, "rules/secret.md",
        "A password or key in a URL, a Go DSN or a `.pgpass` line.";
    SECRET_GENERIC_SECRET_ASSIGNMENT: "secret/generic-secret-assignment", Error, "rules/secret.md",
        "A random value, or a password that a person chose, given to a credential's name or flag.";
    SECRET_CREDENTIAL_ARGUMENT: "secret/credential-argument", Error, "rules/secret.md",
        "A password or key passed where a call takes one, or a session's cookie.";
    SECRET_CREDENTIAL_FILE: "secret/credential-file", Error, "rules/secret.md",
        "A value in a file that is there to hold a secret.";
    SECRET_BASIC_AUTH: "secret/basic-auth", Error, "rules/secret.md",
        "A user and password in a `Basic` header, after `curl -u`, or in a login call.";
    SECRET_BEARER_TOKEN: "secret/bearer-token", Error, "rules/secret.md",
        "A random token after `Bearer`.";
    SECRET_AWS_SECRET_ACCESS_KEY: "secret/aws-secret-access-key", Blocker, "rules/secret.md",
        "AWS's secret, known by its name or by the key id before it.";
    SECRET_AZURE_SAS_SIGNATURE: "secret/azure-sas-signature", Error, "rules/secret.md",
        "The signature in an Azure shared access URL.";
    SECRET_JWT: "secret/jwt", Error, "rules/secret.md",
        "A signed JSON Web Token.";
    SECRET_NOT_SCANNED: "secret/not-scanned", Error, "rules/secret.md",
        "Some of the file's content was not seen.";
}
