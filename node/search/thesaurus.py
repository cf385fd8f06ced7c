"""Words that engineers use for one another. The list is model-written, and general to the trade.

Within a group, any word stands in for any other. After a colon come particular things of that sort: the sort
finds them and they find the sort, but Postgres does not find MySQL.
"""

from collections import defaultdict

from hivenode.node.text.analyser import stem

_ABBREVIATIONS = """
    db/database k8s/kubernetes js/javascript ts/typescript pg/postgres/postgresql msg/message pkg/package
    env/environment app/application dep/dependency lib/library doc/documentation dir/directory/folder
    dev/development prod/production i18n/internationalization a11y/accessibility perf/performance max/maximum
    min/minimum repo/repository config/configuration auth/authentication id/identifier cert/certificate
    mongo/mongodb
"""
_SYNONYMS = """
    delete/remove/drop/discard/purge/erase create/generate/produce change/modify/alter/edit
    start/launch/boot/begin stop/halt/terminate/kill/cancel/abort run/execute check/verify/validate
    store/save/persist/keep/hold/retain fetch/retrieve/load/download send/deliver/transmit/publish/emit
    allow/permit/enable forbid/ban/prohibit/disallow/block/prevent/reject/deny require/mandatory/enforce
    limit/cap/restrict/throttle/quota retry/reattempt/backoff split/partition/shard/divide merge/combine
    replace/switch/swap/migrate upgrade/update/bump revert/rollback/undo deploy/release/ship/rollout
    build/compile/bundle fix/repair/resolve/patch schedule/cron/periodic expire/ttl/lifetime/timeout
    pin/lock/freeze encrypt/cipher compress/gzip/zstd copy/duplicate/replicate recover/restore
    error/failure/fault/exception/crash bug/defect/issue outage/downtime/incident slow/latency/lag/delay
    fast/quick/speed/performance big/large/huge small/tiny old/legacy/stale/outdated
    flaky/intermittent/unstable
    cost/price/expensive/cheap/bill user/customer/client developer/engineer server/host/machine/instance
    job/task/worker setting/config/option secret/credential/password/key login/signin/authenticate/sso
    permission/role/authorization/access alert/page/notify/alarm monitor/metric/observability/telemetry
    backup/snapshot endpoint/route/api frontend/ui/browser/web mobile/phone image/picture/photo
    library/dependency/package/framework record/row/entry field/column/attribute version/revision
    test/spec review/approve/approval concurrent/parallel async/background translate/locale/language
    payment/billing/checkout email/mail time/timestamp/date money/currency/amount style/format
    vulnerability/cve/security repository/codebase/monorepo toggle/flag
"""
_SORTS = """
    database/datastore/sql:postgres/postgresql/mysql/sqlite/mongo/mongodb/dynamodb/cassandra/mariadb
    cache:redis/memcached/valkey/cdn queue/broker/message:kafka/rabbitmq/sqs/nats/celery
    search:elasticsearch/opensearch/solr/meilisearch container:docker/podman/kubernetes
    cloud:aws/gcp/azure infrastructure:terraform/pulumi/ansible proxy/balancer:nginx/envoy/haproxy/traefik
    frontend:react/vue/svelte/angular bundler:vite/webpack/esbuild/rollup package:npm/pnpm/yarn/pip/poetry/uv
    test:pytest/jest/vitest/playwright/cypress lint/linter/format:eslint/ruff/prettier/biome/flake8
    ci:jenkins/buildkite/circleci monitor/metric:prometheus/grafana/datadog trace:opentelemetry/jaeger
    error:sentry authentication/login:oauth/jwt/oidc/saml password/hash:bcrypt/argon2/scrypt
    api/protocol:rest/grpc/graphql/websocket serialization/format:json/yaml/protobuf/parquet/avro
    storage/bucket:s3/gcs payment:stripe/paypal mobile:ios/android language:python/typescript/rust/java/kotlin
    warehouse/analytics:snowflake/bigquery/clickhouse/redshift secret:vault/kms css/style:tailwind/sass
"""
_ABBREVIATION_WEIGHT, _SYNONYM_WEIGHT = 0.8, 0.4


def _stand_ins() -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for table, weight in ((_SYNONYMS + _SORTS, _SYNONYM_WEIGHT), (_ABBREVIATIONS, _ABBREVIATION_WEIGHT)):
        for group in table.split():
            ones, _, others = group.partition(":")
            for one in map(stem, ones.split("/")):
                for other in map(stem, (others or ones).split("/")):
                    if one != other:
                        found[one][other] = found[other][one] = weight
    return dict(found)


STAND_INS = _stand_ins()
"""For a term, the terms that may stand in for it, each with its weight."""
