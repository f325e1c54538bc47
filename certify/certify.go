// Package certify turns the recorded runs of a release into a certificate.
package certify
