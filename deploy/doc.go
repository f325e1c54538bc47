// Package deploy holds the image, the Compose file and the Kubernetes example, and tests what runs without Docker.
package deploy
