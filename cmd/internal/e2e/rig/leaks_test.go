package rig

import (
	"encoding/base64"
	"testing"
)

func TestTheSearchForLeaksSeesThroughBase64(t *testing.T) {
	for _, before := range []string{"", "1", "12"} {
		encoded := base64.StdEncoding.AppendEncode(nil, []byte(before+"a secret text."))
		if !Leaks(encoded, "a secret text") || Leaks(encoded, "another text") {
			t.Errorf("wrong about %s", encoded)
		}
	}
}
