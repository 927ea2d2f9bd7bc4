package listeners

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// maxSize is the limit that the MX is given.
const maxSize = 8 << 20

// protocol is what the tests need to know of one. A want that starts with a line
// break must start its line.
type protocol struct {
	// login takes a client as far as it can go before its work. At the MX that is a recipient.
	login []step
	work  func(message string) []step
	// chatter is a command that may be sent again and again.
	chatter string
	// endless starts a line that is refused for its length.
	endless step
	// oversize is refused after a login.
	oversize func() []step
	// fleeting says that even an honest client may not stay long.
	fleeting bool
}

// letter returns a message of a little under some size, without its last line break.
func letter(size int) string {
	return "Subject: honest\r\n\r\n" + strings.Repeat(strings.Repeat("a", 76)+"\r\n", size/78) + "end"
}

func always(steps ...step) func(string) []step { return func(string) []step { return steps } }

func fixed(steps ...step) func() []step { return func() []step { return steps } }

func mx(user, _ string) protocol {
	data := func(message, want string) []step { return []step{{"DATA\r\n", "\n354"}, {message + "\r\n.\r\n", want}} }
	return protocol{
		login: []step{
			{"EHLO client.example\r\n", "\n250 "}, {"MAIL FROM:<>\r\n", "\n250"}, {"RCPT TO:<" + user + "@a.example>\r\n", "\n250"},
		},
		work:     func(message string) []step { return data(message, "\n250") },
		chatter:  "EHLO client.example\r\n",
		endless:  step{"NOOP ", "That line is too long"},
		oversize: func() []step { return data(letter(maxSize+1000), "\n552") },
	}
}

func smtp(user, password string) protocol {
	p := mx(user, "")
	auth := step{"AUTH PLAIN " + base64.StdEncoding.EncodeToString([]byte("\x00"+user+"\x00"+password)) + "\r\n", "\n235"}
	p.login = slices.Clip(slices.Insert(p.login, 1, auth))
	p.oversize = fixed(step{"RSET\r\nMAIL FROM:<> SIZE=3000000000\r\n", "\n552"})
	return p
}

func imap(user, password string) protocol {
	return protocol{
		login: []step{{fmt.Sprintf("a LOGIN %s %q\r\n", user, password), "\na OK"}},
		work: func(message string) []step {
			return []step{{fmt.Sprintf("b APPEND INBOX {%d}\r\n", len(message)), "\n+"}, {message + "\r\n", "\nb OK"}}
		},
		chatter:  "c CAPABILITY\r\n",
		endless:  step{"d LOGIN ", "[TOOBIG]"},
		oversize: fixed(step{"e APPEND INBOX {2000000000}\r\n", "[TOOBIG]"}),
	}
}

func irc(user, password string) protocol {
	return protocol{
		login:    []step{{fmt.Sprintf("PASS %s\r\nNICK %s\r\nUSER u 0 * :u\r\n", password, user), " 001 "}},
		work:     always(step{"PING honest\r\n", ":honest"}),
		chatter:  "PING " + strings.Repeat("a", 300) + "\r\n",
		endless:  step{"PING ", " 417 "},
		oversize: fixed(step{"PRIVMSG " + user + " :" + strings.Repeat("a", 9000) + "\r\n", " 417 "}),
	}
}

func nntp(user, password string) protocol {
	return protocol{
		login:   []step{{"AUTHINFO USER " + user + "\r\n", "\n381"}, {"AUTHINFO PASS " + password + "\r\n", "\n281"}},
		work:    always(step{"LIST\r\n", "\n215"}),
		chatter: "HELP\r\n",
		endless: step{"GROUP ", "bytes at most"},
		oversize: func() []step {
			return []step{{"POST\r\n", "\n340"}, {letter(64<<20+1000) + "\r\n.\r\n", "441 An article may be 64 MiB"}}
		},
	}
}

func web(path string) protocol {
	get := "GET " + path + " HTTP/1.1\r\nHost: a.example\r\n\r\n"
	return protocol{
		work:     always(step{get, "HTTP/1.1 200"}),
		chatter:  get,
		endless:  step{"GET /", "HTTP/1.1 431"},
		oversize: fixed(step{"POST /nowhere HTTP/1.1\r\nHost: a.example\r\nContent-Length: 2000000000\r\n\r\n", "HTTP/1.1 4"}),
		fleeting: true,
	}
}

// bus is the agent's own port, as a guest uses it.
func bus() protocol {
	return protocol{
		login:    []step{{`CONNECT {"user":"guest","verbose":false}` + "\r\nPING\r\n", "\nPONG"}},
		work:     always(step{"PING\r\n", "\nPONG"}),
		chatter:  "PING\r\n",
		endless:  step{"CONNECT ", "\n-ERR"},
		oversize: fixed(step{"PUB a 200000000\r\n", "\n-ERR"}),
		fleeting: true,
	}
}
