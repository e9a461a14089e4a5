image:
  # No image is published. Build the Dockerfile, push it, and name it here.
  repository: ci-triage
  # Empty means the chart's appVersion. Give one that is all digits with --set-string.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you create. Each key becomes an environment variable, such as SLACK_BOT_TOKEN or JIRA_TOKEN.
# A DATABASE_URL in it is ignored: name the Secret under database as well.
existingSecret: ci-triage

# Settings that are not secret, such as JIRA_URL.
env: {}

# The text of the TOML config file, with any of its tables, such as [index].
config: ""

database:
  # A Secret that holds a PostgreSQL address. With it, web and worker run as separate Deployments.
  # Without it, one pod runs both on a SQLite file.
  # Each pod opens at most 8 connections. To change that, set DATABASE_CONNECTIONS under env.
  existingSecret: ""
  key: DATABASE_URL

# The optional second reader: an OpenAI-compatible endpoint, such as https://llm.example.com/v1.
model:
  url: ""
  name: ""
  # A Secret that holds its token, if it needs one.
  existingSecret: ""
  key: MODEL_TOKEN

# The volume for SQLite. It is kept when the release is uninstalled. Add 3Gi for each 1,000,000 runs in the index.
persistence:
  existingClaim: ""
  size: 2Gi
  storageClass: ""

web:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 512Mi}

# With SQLite, the one pod takes these resources. The request covers the process in which the index's feed reads.
worker:
  replicas: 1
  resources:
    requests: {cpu: 500m, memory: 640Mi}
    limits: {memory: 2Gi}

# Keep this above limits.drain_seconds (25 by default).
terminationGracePeriodSeconds: 45

# OpenShift assigns the UID and fsGroup. On other clusters, add `fsGroup: 1001` so that the volume is writable.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}

# Needed only for Slack over HTTP and for Jira webhooks. Either one exposes just those two paths.
route:
  enabled: false
  host: ""
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
