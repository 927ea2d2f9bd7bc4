package discover

import "testing"

// The transport is inspected because net/http reads the environment only once
// in a process, so setting HTTPS_PROXY here would prove nothing.
func TestFetchUsesNoProxy(t *testing.T) {
	if New(Config{}).https.Proxy != nil {
		t.Error("the transport has a proxy")
	}
}

func TestDocumentURL(t *testing.T) {
	for port, want := range map[uint16]string{
		0:    "https://a.example/.well-known/ums",
		443:  "https://a.example/.well-known/ums",
		8443: "https://a.example:8443/.well-known/ums",
	} {
		if got := New(Config{HTTPSPort: port}).documentURL("a.example"); got != want {
			t.Errorf("port %d: got %s, want %s", port, got, want)
		}
	}
}
