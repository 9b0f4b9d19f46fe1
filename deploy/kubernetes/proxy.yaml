# HAProxy, which ends TLS and balances each call.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rollwright-proxy
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: rollwright
      app.kubernetes.io/component: proxy
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        runAsGroup: 99
        fsGroup: 99
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: *labels }
      containers:
        - name: haproxy
          image: haproxy:3.2-alpine
          env:
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            # In full, since HAProxy uses no search domains.
            - name: REPLICAS_NAME
              value: rollwright-replicas.$(NAMESPACE).svc.cluster.local
            - { name: PROXY_CERT, value: /run/secrets/tls/tls.crt }
          ports:
            - { name: https, containerPort: 8443 }
          readinessProbe:
            httpGet: { path: /proxyz, port: https, scheme: HTTPS }
            initialDelaySeconds: 3 # Time to find the replicas.
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /proxyz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              exec: { command: [sleep, "10"] } # Until the load balancer stops sending.
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { cpu: "2", memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /usr/local/etc/haproxy, readOnly: true }
            - { name: tls, mountPath: /run/secrets/tls, readOnly: true }
      volumes:
        - name: config
          configMap: { name: rollwright-proxy }
        - name: tls
          secret: { secretName: rollwright-tls, defaultMode: 0440 }
---
apiVersion: v1
kind: Service
metadata:
  name: rollwright
spec:
  type: LoadBalancer
  selector:
    app.kubernetes.io/name: rollwright
    app.kubernetes.io/component: proxy
  ports:
    - { name: https, port: 443, targetPort: https }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rollwright-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: rollwright
      app.kubernetes.io/component: proxy
