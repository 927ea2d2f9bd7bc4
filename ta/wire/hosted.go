package wire

import (
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// The operator's operations on hosted accounts, whose secrets the agent keeps
// in a form that it cannot open.
var (
	// Organisation returns what it takes to make a hosted account.
	Organisation = Op[Nothing, Hosting]{"organisation", quick}
	// AddHosted makes an account, with its first targets, device and vault.
	AddHosted = Op[AddHostedRequest, Nothing]{"hosted-add", quick}
	// Hosted returns the vault of a hosted account, or [NotFound].
	Hosted = Op[keys.Name, Vault]{"hosted-get", quick}
	// Certify returns the certificate of a user who has joined.
	Certify = Op[keys.Name, keys.Certificate]{"certify", quick}
	// SetPassword adds a password to a vault, in place of any with its label.
	SetPassword = Op[PasswordRequest, Nothing]{"password-set", quick}
	// RemovePassword removes the password with a label.
	RemovePassword = Op[PasswordRequest, Nothing]{"password-rm", quick}
	// SentOn says that the mail which waited in a hosted account has been sent for it.
	SentOn = Op[keys.Name, Nothing]{"hosted-sent", quick}
)

// HostedDevice is the name of the device that a hosted account starts with.
const HostedDevice = "hosted"

// Hosting is what an agent tells whoever hosts accounts at it.
type Hosting struct {
	Agent PeerLink `cbor:"1,keyasint"`
	// Recovery is the public half of [RecoveryKey].
	Recovery keys.Recipient `cbor:"2,keyasint"`
	// Restored is when the agent was last put back from a backup, if ever.
	Restored tism.Time `cbor:"3,keyasint,omitempty"`
	// Clustered says that the agent has several nodes.
	Clustered bool `cbor:"4,keyasint,omitempty"`
}

// RecoveryKey returns the key behind an organisation's recovery phrase.
func RecoveryKey(phrase keys.Phrase) keys.Opener {
	return phrase.Secret().Derive("organisation").Opener()
}

// AddHostedRequest describes a new hosted account.
type AddHostedRequest struct {
	AddUserRequest `cbor:"1,keyasint"`
	Founding       Founding    `cbor:"2,keyasint"`
	Device         keys.Public `cbor:"3,keyasint"`
	Vault          Vault       `cbor:"4,keyasint"`
}

// Vault is the secrets of a hosted account, sealed once for each way in.
type Vault struct {
	// Escrow is sealed to the organisation's recovery key.
	Escrow    []byte     `cbor:"1,keyasint"`
	Passwords []Password `cbor:"2,keyasint,omitempty"`
}

// Password is what one app password opens.
type Password struct {
	Label  string `cbor:"1,keyasint"`
	Sealed []byte `cbor:"2,keyasint,omitempty"`
	// Created is set by the agent.
	Created tism.Time `cbor:"3,keyasint,omitempty"`
}

// PasswordRequest names a password of a hosted account.
type PasswordRequest struct {
	Name     keys.Name `cbor:"1,keyasint"`
	Password Password  `cbor:"2,keyasint"`
}
