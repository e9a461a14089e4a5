{{- range $role := splitList " " (include "ci-triage.roles" .) }}
{{- $sizing := ternary $.Values.web $.Values.worker (eq $role "web") }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "ci-triage.name" . }}-{{ $role }}
  labels: {{- include "ci-triage.labels" . | nindent 4 }}
spec:
  replicas: {{ $sizing.replicas }}
  {{- if eq $role "all" }}
  # Two pods must never share the SQLite file.
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels: {{- include "ci-triage.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: {{- include "ci-triage.labels" . | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        checksum/config: {{ sha256sum .Values.config | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: ci-triage
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --host, 0.0.0.0, --port, "8080", --role, {{ $role }}]
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - secretRef: {name: {{ quote .Values.existingSecret }}}
          env:
            - {name: CI_TRIAGE_CONFIG, value: /etc/ci-triage/config.toml}
            - name: DATABASE_URL
              {{- if eq $role "all" }}
              value: sqlite:////data/ci-triage.sqlite
              {{- else }}
              valueFrom:
                secretKeyRef:
                  name: {{ quote .Values.database.existingSecret }}
                  key: {{ quote .Values.database.key }}
              {{- end }}
            {{- with .Values.model }}
            {{- if .url }}
            - {name: MODEL_URL, value: {{ quote .url }}}
            - {name: MODEL_NAME, value: {{ required "model.url needs model.name" .name | quote }}}
            {{- if .existingSecret }}
            - name: MODEL_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ quote .existingSecret }}, key: {{ quote .key }}}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml $sizing.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ci-triage, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if eq $role "all" }}
            - {name: data, mountPath: /data}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "ci-triage.name" . }}}
        - name: tmp
          emptyDir: {}
        {{- if eq $role "all" }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "ci-triage.name" .) | quote }}
        {{- end }}
{{- end }}
{{- end }}
