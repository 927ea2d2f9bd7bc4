package keys_test

import (
	"fmt"
	"strings"
	"testing"

	"example.org/ums/keys"
)

func TestAPasswordSurvivesRetyping(t *testing.T) {
	password := keys.NewPassword()
	text := string(password)
	for _, typed := range []string{strings.ToUpper(text), strings.ReplaceAll(text, "-", " "), strings.ReplaceAll(text, "-", "–"), text + "\r\n"} {
		if keys.Password(typed).Secret() != password.Secret() {
			t.Errorf("%q is not taken for %q", typed, text)
		}
	}
	if keys.NewPassword().Secret() == password.Secret() || keys.Password(text[1:]).Secret() == password.Secret() {
		t.Error("another password gives the same secret")
	}
	if shown := fmt.Sprint(password); strings.Contains(shown, text) || len(text) != 29 {
		t.Errorf("%q prints as %q", text, shown)
	}
}
