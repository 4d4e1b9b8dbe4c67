# Replicas that share one Pub/Sub subscription, and grow in number with its backlog.
# Replace PROJECT and IMAGE. docs/install.md says what the cluster needs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lariat-orders
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lariat-orders
data:
  orders.recipe: |
    titlecase :city
    send-to-error exp:{total < 0} 'a total cannot be negative'
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lariat-orders
spec:
  selector:
    matchLabels:
      app: lariat-orders
  template:
    metadata:
      labels:
        app: lariat-orders
    spec:
      serviceAccountName: lariat-orders
      # On SIGTERM lariat stores and acknowledges what it has taken.
      terminationGracePeriodSeconds: 120
      containers:
        - name: lariat
          image: IMAGE
          args:
            - run
            - /recipes/orders.recipe
            - pubsub://PROJECT/orders
            - --output=bigquery://PROJECT/shop/orders
            - --errors=pubsub://PROJECT/rejected-orders
          resources:
            requests:
              cpu: "1"
              memory: 512Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            runAsNonRoot: true
          volumeMounts:
            - name: recipes
              mountPath: /recipes
      volumes:
        - name: recipes
          configMap:
            name: lariat-orders
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: lariat-orders
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: lariat-orders
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: External
      external:
        metric:
          name: pubsub.googleapis.com|subscription|num_undelivered_messages
          selector:
            matchLabels:
              resource.labels.subscription_id: orders
        target:
          type: AverageValue
          averageValue: "100000"
