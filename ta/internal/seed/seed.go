// Package seed derives a target agent's keys from the secret in its key file.
package seed

import "example.org/ums/keys"

// Agent returns the key by which users and peers know the agent.
func Agent(secret keys.Secret) keys.Signer { return secret.Derive("agent").Signer() }

// Operator returns the key with which the operator's commands log in.
func Operator(secret keys.Secret) keys.Signer { return secret.Derive("operator").Signer() }
