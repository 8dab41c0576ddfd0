"""Credentials and decoys in small files, written as applications write them."""

import json
import random
import re
import string
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from parts import (
    BASE32,
    BASE62,
    DIGITS,
    HEX,
    LOWER,
    URL_SAFE,
    Planted,
    armour,
    b64,
    checksummed,
    draw,
    guid,
    jwt,
    noise,
    url64,
)

INSTANCES = 5
YEAR = 365 * 24 * 3600
APPS = "ledger orders billing clinic fleet atlas depot rota parcel tenant kiosk harvest"
WORDS = """amber badger biscuit canyon cobalt dolphin ember falcon garden harbor juniper kestrel lantern madrid mango
marble nairobi otter pepper phoenix quartz rocket saffron summer thunder tiger velvet walnut winter zephyr"""


def app() -> str:
    return random.choice(APPS.split())


def word() -> str:
    return random.choice(WORDS.split())


def chosen(marks: str = "!@#*") -> str:
    """A password as a person makes one up."""
    mark, year, number = random.choice(marks), random.randint(1984, 2025), random.randint(10, 999)
    return random.choice(
        [
            f"{word().title()}{mark}{year}",
            f"{word().title()}{word().title()}{number}{mark}",
            f"{word().title().translate(str.maketrans('aeio', '4310'))}{mark}{word()}{number}",
            f"{word()}{word()}{number}",
            f"{word()}_{word().title()}{year}",
        ]
    )


def supabase(role: str) -> str:
    now = int(time.time())
    return jwt({"iss": "supabase", "ref": draw(20, LOWER), "role": role, "iat": now - YEAR, "exp": now + 9 * YEAR})


def der(head: str, size: int) -> str:
    return b64(bytes.fromhex(head) + random.randbytes(size))


def ansible_vault() -> str:
    body = "\n".join([draw(64, HEX), draw(64, HEX), draw(32, HEX)]).encode().hex()
    return "\n".join(["$ANSIBLE_VAULT;1.1;AES256", *(body[at : at + 80] for at in range(0, len(body), 80))])


MAKERS: dict[str, Callable[[], str]] = {
    "app": app,
    "host": lambda: f"{app()}-prod{random.randint(1, 9)}.{word()}{word()}.net",
    "name": lambda: f"{app()}-{word()}",
    "variable": lambda: f"{app()}_{word()}".upper(),
    "number": lambda: draw(12, DIGITS),
    "chosen": chosen,
    "plain": lambda: chosen("_-."),
    "phrase": lambda: "-".join(random.sample(WORDS.split(), 4)) + draw(2, DIGITS),
    "escaped": lambda: quote(chosen("@#"), safe=""),
    "strong": lambda: draw(7) + draw(1, "!#*^") + draw(6) + draw(1, "!-_+") + draw(5),
    "random16": lambda: draw(16),
    "random24": lambda: draw(24),
    "random32": lambda: draw(32),
    "random40": lambda: draw(40),
    "hex32": lambda: draw(32, HEX),
    "hex40": lambda: draw(40, HEX),
    "hex64": lambda: draw(64, HEX),
    "hex128": lambda: draw(128, HEX),
    "upper_hex": lambda: draw(64, HEX).upper(),
    "base64": lambda: noise(32),
    "base64_long": lambda: noise(64),
    "uuid": guid,
    "grouped": lambda: " ".join(draw(4, string.ascii_lowercase) for _ in range(4)),
    "dashed": lambda: "-".join(draw(4, string.ascii_lowercase) for _ in range(4)),
    "fernet": lambda: url64(random.randbytes(32)) + "=",
    "django": lambda: draw(50, LOWER + "!@#$%^&*(-_=+)"),
    "salt": lambda: draw(64, BASE62 + "!@#%^&*()-_[]{}<>~+=,.;:/?|"),
    "encoded": lambda: b64(chosen()),
    "encoded_random": lambda: b64(draw(28)),
    "basic": lambda: b64(f"{app()}:{chosen()}"),
    "keypair": lambda: json.dumps(list(random.randbytes(64)), separators=(",", ":")),
    "private_key": lambda: armour(
        "PRIV" + "ATE KEY", der("308204bd020100300d06092a864886f70d0101010500048204a7308204a30201000282010100", 1179)
    ),
    "github": lambda: checksummed("gh" + "p_"),
    "stripe": lambda: "sk" + "_li" + "ve_51" + draw(97),
    "sendgrid": lambda: "S" + f"G.{draw(22, URL_SAFE)}.{draw(43, URL_SAFE)}",
    "service_role": lambda: supabase("service_role"),
    "anon": lambda: supabase("anon"),
    "google": lambda: "AI" + "za" + "Sy" + draw(33, URL_SAFE),
    "publishable": lambda: "pk" + "_li" + "ve_51" + draw(97),
    "site_key": lambda: "6L" + draw(7, URL_SAFE) + "AAAAA" + draw(26, URL_SAFE),
    "algolia_id": lambda: draw(10, BASE32),
    "sealed": lambda: "Ag" + noise(400)[2:],
    "ejson": lambda: f"EJ[1:{noise(32)}:{noise(24)}:{noise(40)}]",
    "kms": lambda: der("0102020078", 160),
    "google_kms": lambda: der("0a2400", 80),
    "jenkins": lambda: "{" + der("010000001000000020", 48) + "}",
    "sops": lambda: f"ENC[AES256_GCM,data:{noise(20)},iv:{noise(32)},tag:{noise(16)},type:str]",
    "ansible_vault": ansible_vault,
    "travis": lambda: noise(256),
    "pulumi": lambda: f"v1:{noise(12)}:{noise(36)}",
    "public_key": lambda: armour(
        "PUBLIC KEY", der("30820122300d06092a864886f70d01010105000382010f003082010a0282010100", 261)
    ),
    "ssh_public": lambda: der("0000000b" + b"ssh-ed25519".hex() + "00000020", 32),
    "percent": lambda: quote(f"{word()} & {word()}/" + "".join(map(chr, random.sample(range(0x430, 0x450), 5)))),
    "placeholder": lambda: random.choice(["your-{}-key-here", "<{} api key>", "REPLACE_WITH_{}_KEY"]).format(word()),
    "mask": lambda: random.choice("x*X") * random.randint(12, 32),
}

# Each shape is "== kind path" and then the file. <<maker>> is the planted value; <:maker:> only fills the file out.
SECRETS = r"""
== pymysql-positional reports/db.py
import MySQLdb

def connect():
    return MySQLdb.connect("<:host:>", "reports", "<<chosen>>", "<:app:>")
== smtplib-login notify/mailer.py
with smtplib.SMTP_SSL("smtp.gmail.com", 465) as server:
    server.login("<:app:>.alerts@gmail.com", "<<grouped>>")
    server.send_message(message)
== requests-auth-tuple sync/jira.py
response = requests.get(
    f"{BASE_URL}/rest/api/2/search",
    auth=("svc-<:app:>", "<<strong>>"),
    timeout=30,
)
== pyjwt-encode api/auth.py
def issue(user):
    return jwt.encode({"sub": user.id, "exp": expiry()}, "<<phrase>>", algorithm="HS256")
== fernet-constructor core/crypto.py
from cryptography.fernet import Fernet

cipher = Fernet(b"<<fernet>>")
== neo4j-driver graph/store.py
from neo4j import GraphDatabase

driver = GraphDatabase.driver("neo4j+s://<:host:>", auth=("neo4j", "<<chosen>>"))
== django-secret-key config/settings/production.py
DEBUG = False
SECRET_KEY = "<<django>>"
ALLOWED_HOSTS = ["<:host:>"]
== django-database mysite/settings.py
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "USER": "<:app:>",
        "PASSWORD": "<<chosen>>",
        "HOST": "<:host:>",
    }
}
== django-mail-password shop/settings.py
EMAIL_HOST = "smtp.gmail.com"
EMAIL_HOST_USER = "<:app:>.shop@gmail.com"
EMAIL_HOST_PASSWORD = "<<grouped>>"
== flask-config-item app/__init__.py
app = Flask(__name__)
app.config["SECRET_KEY"] = "<<hex32>>"
== getenv-fallback worker/config.py
import os

WEATHER_API_KEY = os.getenv("WEATHER_API_KEY", "<<hex32>>")
== sqlalchemy-url etl/load.py
engine = create_engine("postgresql+psycopg2://etl:<<escaped>>@<:host:>:5432/<:app:>")
== paramiko-keyword ops/backup.py
client = paramiko.SSHClient()
client.connect("<:host:>", username="backup", password="<<chosen>>")
== requests-cookie crawler/fetch.py
session = requests.Session()
session.cookies.set("sessionid", "<<hex32>>", domain="<:host:>")
== jsonwebtoken-sign routes/login.js
router.post('/login', async (req, res) => {
  const user = await User.authenticate(req.body);
  res.json({ token: jwt.sign({ id: user._id }, '<<chosen>>', { expiresIn: '7d' }) });
});
== sequelize-constructor models/index.js
const sequelize = new Sequelize('<:app:>', 'admin', '<<chosen>>', {
  host: '<:host:>',
  dialect: 'mysql',
});
== node-hmac src/webhooks/verify.ts
export function signature(body: string): string {
  return crypto.createHmac('sha256', '<<random32>>').update(body).digest('hex');
}
== cryptojs-encrypt src/utils/storage.ts
export const seal = (data: unknown) => CryptoJS.AES.encrypt(JSON.stringify(data), "<<random24>>").toString();
== cookie-parser server.js
app.use(express.json());
app.use(cookieParser('<<phrase>>'));
== express-session src/app.js
app.use(session({
  secret: '<<random32>>',
  resave: false,
}));
== nodemailer-pass services/email.js
const transporter = nodemailer.createTransport({
  service: 'gmail',
  auth: { user: '<:app:>.team@gmail.com', pass: '<<grouped>>' },
});
== mongoose-url config/db.js
mongoose.connect('mongodb+srv://<:app:>:<<plain>>@cluster0.<:app:>.mongodb.net/main?retryWrites=true');
== supabase-service-role lib/admin.ts
import { createClient } from '@supabase/supabase-js'

export const admin = createClient(url, '<<service_role>>')
== fetch-key-header src/api/rates.ts
const response = await fetch(`${base}/v2/rates`, {
  headers: { 'x-api-key': '<<uuid>>', Accept: 'application/json' },
});
== stripe-require functions/checkout.js
const stripe = require('stripe')('<<stripe>>');
== hardhat-accounts hardhat.config.js
module.exports = {
  networks: {
    polygon: {
      url: 'https://polygon-rpc.com',
      accounts: ['0x<<hex64>>'],
    },
  },
};
== go-mysql-dsn internal/store/db.go
package store

func Open() (*sql.DB, error) {
	return sql.Open("mysql", "<:app:>:<<plain>>@tcp(<:host:>:3306)/<:app:>?parseTime=true")
}
== go-basic-auth internal/registry/client.go
package registry

func authorize(req *http.Request) {
	req.SetBasicAuth("deployer", "<<strong>>")
}
== go-signed-string auth/token.go
package auth

func Sign(claims jwt.MapClaims) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("<<random32>>"))
}
== go-cookie-store web/session.go
package web

var store = sessions.NewCookieStore([]byte("<<phrase>>"))
== go-struct-field cache/redis.go
package cache

var client = redis.NewClient(&redis.Options{
	Addr:     "<:host:>:6379",
	Password: "<<random24>>",
})
== jdbc-connection src/main/java/com/ledger/Database.java
public class Database {
    static Connection open() throws SQLException {
        return DriverManager.getConnection(
            "jdbc:mysql://<:host:>:3306/<:app:>",
            "root",
            "<<chosen>>");
    }
}
== java-key-spec src/main/java/com/ledger/Crypto.java
class Crypto {
    private final SecretKeySpec spec = new SecretKeySpec("<<random16>>".getBytes(StandardCharsets.UTF_8), "AES");
}
== java-constant src/main/java/com/depot/SmsGateway.java
public class SmsGateway {
    private static final String APP_SECRET = "<<hex32>>";
}
== okhttp-credentials app/src/main/kotlin/net/AuthInterceptor.kt
class AuthInterceptor : Interceptor {
    private val header = Credentials.basic("mobile", "<<chosen>>")
}
== gradle-signing app/build.gradle
android {
    signingConfigs {
        release {
            storeFile file("release.jks")
            storePassword "<<chosen>>"
        }
    }
}
== spring-datasource src/main/resources/application-prod.properties
spring.datasource.url=jdbc:postgresql://<:host:>:5432/<:app:>
spring.datasource.username=<:app:>
spring.datasource.password=<<chosen>>
== spring-client-secret src/main/resources/application.yml
keycloak:
  realm: <:app:>
  credentials:
    secret: <<uuid>>
== maven-server .mvn/settings.xml
<settings><servers>
  <server>
    <id>releases</id>
    <username>deployment</username>
    <password><<strong>></password>
  </server>
</servers></settings>
== network-credential Services/MailService.cs
public class MailService
{
    private readonly SmtpClient client = new("smtp.office365.com", 587)
    {
        Credentials = new NetworkCredential("noreply@<:host:>", "<<chosen>>")
    };
}
== symmetric-security-key Api/Program.cs
var parameters = new TokenValidationParameters
{
    IssuerSigningKey = new SymmetricSecurityKey(Encoding.UTF8.GetBytes("<<random40>>"))
};
== aspnet-connection-string Api/appsettings.json
{
  "ConnectionStrings": {
    "Default": "Server=<:host:>;Database=<:app:>;User Id=sa;Password=<<chosen>>;Encrypt=True"
  }
}
== aspnet-jwt-key Web/appsettings.Production.json
{
  "Jwt": {
    "Issuer": "https://<:host:>",
    "Key": "<<random40>>"
  }
}
== aspnet-machine-key Portal/Web.config
<configuration><system.web>
  <machineKey decryption="AES" decryptionKey="<<upper_hex>>" validation="HMACSHA256" />
</system.web></configuration>
== dotnet-app-setting Importer/App.config
<configuration><appSettings>
  <add key="FtpUser" value="importer" />
  <add key="FtpPassword" value="<<chosen>>" />
</appSettings></configuration>
== azure-storage-string Functions/local.settings.json
{
  "Values": {
    "AzureWebJobsStorage": "DefaultEndpointsProtocol=https;AccountName=<:app:>;AccountKey=<<base64_long>>"
  }
}
== php-mysqli includes/connect.php
<?php
$conn = mysqli_connect("<:host:>", "<:app:>_user", "<<chosen>>", "<:app:>");
== php-pdo src/Database.php
<?php
$pdo = new PDO('mysql:host=<:host:>;dbname=<:app:>', 'web', '<<strong>>', $options);
== phpmailer-property contact/send.php
<?php
$mail->Host = 'smtp.mail.me.com';
$mail->Username = '<:app:>@icloud.com';
$mail->Password = '<<dashed>>';
== wordpress-password wp-config.php
<?php
define( 'DB_USER', 'wp_<:app:>' );
define( 'DB_PASSWORD', '<<chosen>>' );
== wordpress-salt public/wp-config.php
<?php
define( 'LOGGED_IN_SALT', '<<salt>>' );
$table_prefix = 'wp_';
== laravel-app-key .env
APP_ENV=production
APP_KEY=base64:<<base64>>
APP_DEBUG=false
== rails-master-key config/master.key
<<hex32>>
== rails-secret-key-base config/secrets.yml
production:
  secret_key_base: <<hex128>>
== rails-database config/database.yml
production:
  adapter: postgresql
  host: <:host:>
  username: <:app:>
  password: <<chosen>>
== ruby-basic-auth app/services/invoice_sync.rb
request = Net::HTTP::Post.new(uri)
request.basic_auth '<:app:>', '<<random24>>'
== ruby-omniauth config/initializers/omniauth.rb
Rails.application.config.middleware.use OmniAuth::Builder do
  provider :facebook, '<:number:>', '<<hex32>>'
end
== rust-encoding-key src/auth.rs
pub fn sign(claims: &Claims) -> Result<String> {
    Ok(encode(&Header::default(), claims, &EncodingKey::from_secret(b"<<random32>>"))?)
}
== rust-basic-auth src/search.rs
async fn health(client: &Client, url: &str) -> reqwest::Result<Response> {
    client.get(url).basic_auth("elastic", Some("<<chosen>>")).send().await
}
== rust-constant src/config.rs
pub const BASE_URL: &str = "https://<:host:>/v1";
pub const API_TOKEN: &str = "<<random40>>";
== mysqldump-flag scripts/backup.sh
#!/bin/bash
mysqldump -h <:host:> -u backup -p'<<chosen>>' <:app:> | gzip > "/backups/$(date +%F).sql.gz"
== curl-user bin/publish.sh
#!/bin/sh
curl -fsS -u ci:<<plain>> \
  -T build/app.tar.gz https://<:host:>/repository/raw/
== sshpass-flag deploy.sh
#!/bin/bash
sshpass -p '<<chosen>>' scp -r dist/ deploy@<:host:>:/var/www/
== redis-cli-flag cron/flush-cache.sh
#!/bin/sh
redis-cli -h <:host:> -a <<random24>> -n 2 FLUSHDB
== shell-export scripts/migrate.sh
#!/bin/bash
export PGPASSWORD='<<chosen>>'
psql -h <:host:> -U <:app:> -f schema.sql
== powershell-secure-string ops/Join-Domain.ps1
$secure = ConvertTo-SecureString "<<chosen>>" -AsPlainText -Force
$account = New-Object System.Management.Automation.PSCredential("CORP\svc_join", $secure)
== runbook-bearer docs/runbooks/reindex.md
# Reindexing production

```sh
curl -X POST -H "Authorization: Bearer <<random40>>" https://<:host:>/admin/reindex
```
== actions-docker-login .github/workflows/release.yml
jobs:
  image:
    runs-on: ubuntu-latest
    steps:
      - run: docker login -u <:app:>bot -p <<plain>> <:host:>
== actions-uuid-token .github/workflows/deploy.yml
on: push
env:
  HEROKU_APP: <:name:>
  HEROKU_API_KEY: <<uuid>>
== gitlab-sonar-flag .gitlab-ci.yml
analyse:
  script:
    - sonar-scanner -Dsonar.host.url=https://<:host:> -Dsonar.login=<<hex40>>
== jenkins-clone-url Jenkinsfile
node {
    sh 'git clone https://<<github>>@github.com/<:name:>/charts.git'
}
== dockerfile-env Dockerfile
FROM node:20-slim
ENV JWT_SECRET <<hex64>>
CMD ["node", "server.js"]
== compose-environment docker-compose.prod.yml
services:
  db:
    image: mariadb:11
    environment:
      - MYSQL_ROOT_PASSWORD=<<chosen>>
== compose-command deploy/compose.yaml
services:
  cache:
    image: redis:7
    command: ["redis-server", "--requirepass", "<<random32>>"]
== docker-auths .docker/config.json
{
  "auths": {
    "<:host:>": { "auth": "<<basic>>" }
  }
}
== kubernetes-data k8s/database.yaml
apiVersion: v1
kind: Secret
metadata:
  name: <:name:>
data:
  primary: <<encoded>>
== kubernetes-string-data deploy/base/partner.yaml
apiVersion: v1
kind: Secret
metadata:
  name: <:name:>
stringData:
  upstream: <<random32>>
== kubernetes-kind-last manifests/prod/signing.yml
apiVersion: v1
data:
  current: <<encoded_random>>
kind: Secret
metadata:
  name: <:name:>
== kubernetes-env-pair k8s/deployment.yaml
kind: Deployment
spec:
  template:
    spec:
      containers:
        - name: api
          env:
            - name: RABBITMQ_PASSWORD
              value: "<<chosen>>"
== helm-values charts/monitoring/values-prod.yaml
grafana:
  adminUser: admin
  adminPassword: <<phrase>>
== terraform-resource infra/rds.tf
resource "aws_db_instance" "main" {
  engine   = "postgres"
  username = "<:app:>"
  password = "<<strong>>"
}
== terraform-default infra/variables.tf
variable "db_admin_password" {
  type    = string
  default = "<<chosen>>"
}
== terraform-tfvars envs/prod/terraform.tfvars
region        = "westeurope"
client_secret = "<<uuid>>"
== ansible-inventory inventory/production.ini
[web]
<:host:> ansible_user=deploy ansible_become_pass=<<plain>>
== pgpass-file deploy/.pgpass
<:host:>:5432:<:app:>:replicator:<<chosen>>
== netrc-file ci/.netrc
machine <:host:>
  login builder
  password <<random24>>
== solana-wallet wallets/id.json
<<keypair>>
== tls-private-key nginx/certs/server.key
<<private_key>>
== dotenv-vendor backend/.env.production
MAIL_FROM=hello@<:host:>
MAIL_KEY=<<sendgrid>>
== toml-broker-url config/production.toml
[queue]
url = "amqps://worker:<<random16>>@<:host:>:5671/jobs"
== ini-uuid-token etc/collector.conf
[splunk]
endpoint = https://<:host:>:8088
hec_token = <<uuid>>
== sql-create-role db/init/01-roles.sql
CREATE ROLE reporting WITH LOGIN PASSWORD '<<chosen>>';
GRANT CONNECT ON DATABASE <:app:> TO reporting;
"""

DECOYS = r"""
== firebase-web src/firebase.ts
const firebaseConfig = {
  apiKey: "<<google>>",
  authDomain: "<:name:>.firebaseapp.com",
  messagingSenderId: "<:number:>",
};
export const app = initializeApp(firebaseConfig);
== firebase-android app/google-services.json
{
  "project_info": { "project_number": "<:number:>", "project_id": "<:name:>" },
  "client": [{
    "client_info": { "android_client_info": { "package_name": "com.<:app:>.app" } },
    "api_key": [{ "current_key": "<<google>>" }]
  }]
}
== firebase-dotenv web/.env.production
NEXT_PUBLIC_FIREBASE_API_KEY=<<google>>
NEXT_PUBLIC_FIREBASE_PROJECT_ID=<:name:>
== supabase-anon src/lib/supabase.js
const supabaseKey = '<<anon>>'
export const supabase = createClient(supabaseUrl, supabaseKey)
== docsearch website/docusaurus.config.js
module.exports = {
  themeConfig: {
    algolia: {
      appId: '<:algolia_id:>',
      apiKey: '<<hex32>>',
      indexName: '<:app:>',
    },
  },
};
== stripe-publishable src/Checkout.tsx
const stripePromise = loadStripe('<<publishable>>');
== recaptcha-site-key templates/signup.html
<div class="g-recaptcha" data-sitekey="<<site_key>>"></div>
== sealed-secret k8s/sealed-database.yaml
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: <:name:>
spec:
  encryptedData:
    password: <<sealed>>
== ejson config/secrets.production.ejson
{
  "_public_key": "<:hex64:>",
  "database_password": "<<ejson>>"
}
== aws-kms infra/secrets.tf
data "aws_kms_secrets" "db" {
  secret {
    name    = "master_password"
    payload = "<<kms>>"
  }
}
== google-kms cloudbuild.yaml
secrets:
  - kmsKeyName: projects/<:name:>/locations/global/keyRings/ci/cryptoKeys/build
    secretEnv:
      NPM_TOKEN: <<google_kms>>
== jenkins-cipher jenkins/credentials.xml
<com.cloudbees.plugins.credentials.impl.UsernamePasswordCredentialsImpl>
  <username>deploy</username>
  <password><<jenkins>></password>
</com.cloudbees.plugins.credentials.impl.UsernamePasswordCredentialsImpl>
== sops-secret clusters/prod/api.enc.yaml
apiVersion: v1
kind: Secret
stringData:
  token: <<sops>>
sops:
  version: 3.8.1
== ansible-vault group_vars/production.yml
db_password: !vault |
  <<ansible_vault>>
== travis-secure .travis.yml
deploy:
  provider: releases
  api_key:
    secure: <<travis>>
== pulumi-secure Pulumi.prod.yaml
config:
  <:app:>:dbPassword:
    secure: <<pulumi>>
== spring-cipher config/orders-prod.yml
spring:
  datasource:
    password: '{cipher}<<hex64>>'
== npm-integrity package-lock.json
{
  "packages": {
    "node_modules/jsonwebtoken": { "version": "9.0.2", "integrity": "sha512-<<base64_long>>" }
  }
}
== go-sum go.sum
github.com/<:name:>/oauth2-token v1.4.2 h1:<<base64>>
== helm-checksum rendered/deployment.yaml
metadata:
  annotations:
    checksum/secret: <<hex64>>
== file-digest-map public/assets/manifest.json
{
  "js/reset-password.js": "<<hex32>>"
}
== download-checksum docker/Dockerfile
FROM debian:12
ARG SECRETS_CLI_SHA256=<<hex64>>
== pinned-action .github/workflows/publish.yml
steps:
  - uses: actions/create-github-app-token@<<hex40>> # v1
== nested-shell-default docker/entrypoint.sh
#!/bin/sh
export DB_PASSWORD="${DB_PASSWORD:-${<<variable>>_PASSWORD:-}}"
== nested-default-url docker-compose.yml
services:
  api:
    environment:
      DATABASE_URL: postgres://app:${DB_PASSWORD:-${<<variable>>_PASS}}@db:5432/app
== percent-encoded tests/test_urls.py
CASES = [
    "https://user:<<percent>>@example.com/path",
]
== actions-reference .github/workflows/image.yml
steps:
  - run: docker login -u bot -p ${{ secrets.<<variable>>_TOKEN }} ghcr.io
== flag-reference scripts/restore.sh
#!/bin/bash
mysql -h "$DB_HOST" -u root -p"$<<variable>>_PASSWORD" < dump.sql
== driver-reference src/main/java/com/rota/Pool.java
class Pool {
    Connection open() throws SQLException {
        return DriverManager.getConnection(url, "app", System.getenv("<<variable>>_PASSWORD"));
    }
}
== templated-secret charts/api/templates/secret.yaml
apiVersion: v1
kind: Secret
data:
  password: {{ .Values.<<app>>.password | b64enc | quote }}
== secret-by-name charts/api/values.yaml
postgresql:
  auth:
    existingSecret: <<name>>-credentials-v2
== secret-manager-path serverless.yml
provider:
  environment:
    DB_PASSWORD_SECRET: arn:aws:secretsmanager:eu-west-1:<:number:>:secret:prod/<<name>>
== aspnet-token Api/appsettings.Release.json
{
  "ConnectionStrings": { "Main": "Server=sql;User Id=app;Password=#{<<variable>>}#;" }
}
== placeholder config/settings.yml
geocoder:
  api_key: "<<placeholder>>"
== masked-value docs/setup.md
Put your token in `.env`:

    ACCESS_TOKEN=<<mask>>
== user-secrets-id Api/Api.csproj
<Project Sdk="Microsoft.NET.Sdk.Web"><PropertyGroup>
  <UserSecretsId><<uuid>></UserSecretsId>
</PropertyGroup></Project>
== oauth-client-id src/authConfig.ts
export const msalConfig = {
  auth: { clientId: '<<uuid>>', redirectUri: '/' },
};
== kms-key-id infra/storage.tf
resource "aws_ebs_volume" "data" {
  kms_key_id = "<<uuid>>"
}
== idempotency-key jobs/backfill.rb
Payments.capture(order, idempotency_key: '<<uuid>>')
== storage-key-name src/constants.ts
export const ACCESS_TOKEN_KEY = '<<name>>.auth.accessToken';
== token-address src/tokens.ts
export const REWARD_TOKEN = '0x<<hex40>>';
== interface-text locales/en.json
{
  "password": "Enter your <<app>> password"
}
== pem-public-key config/jwt/public.pem
<<public_key>>
== ssh-public-key infra/keys.tf
resource "aws_key_pair" "deploy" {
  public_key = "ssh-ed25519 <<ssh_public>> deploy@<:app:>"
}
== wireguard-peer vpn/peers.conf
[Peer]
PublicKey = <<base64>>
AllowedIPs = 10.8.0.2/32
"""


def render(template: str) -> tuple[str, str, range]:
    """The text of a file, the value planted in it, and the lines of that value."""
    filled = re.sub(r"<:(\w+):>", lambda match: MAKERS[match[1]](), template)
    before, maker, after = re.split(r"<<(\w+)>>", filled)
    value = MAKERS[maker]().replace("\n", "\n" + before.rpartition("\n")[2])
    first = before.count("\n") + 1
    return before + value + after, value, range(first, first + value.count("\n") + 1)


def plant(root: Path) -> list[Planted]:
    planted: list[Planted] = []
    used: set[str] = set()
    for table, secret in ((SECRETS, True), (DECOYS, False)):
        for shape in re.split(r"^== ", table, flags=re.MULTILINE)[1:]:
            heading, template = shape.split("\n", 1)
            kind, name = heading.split()
            for _ in range(INSTANCES):
                text, value, lines = render(template)
                # A scanner may report a repeated value only once, which would count as a miss.
                while secret and value in used:
                    text, value, lines = render(template)
                used.add(value)
                path = f"{len(planted):04}/{name}"
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(text, encoding="utf-8")
                planted.append(Planted(path, lines, secret, kind))
    return planted
