package rig

import (
	"bytes"
	"encoding/base64"
)

// spellings returns a text as it is, and what base64 makes of it at each of the
// three places at which it can start.
func spellings(text string) []string {
	all := []string{text}
	for skip := range 3 {
		whole := text[skip:][:(len(text)-skip)/3*3]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(whole)))
	}
	return all
}

// Leaks reports whether content has a secret, as it is or in base64.
func Leaks(content []byte, secret string) bool {
	for _, spelling := range spellings(secret) {
		if bytes.Contains(content, []byte(spelling)) {
			return true
		}
	}
	return false
}
