package imap_test

import (
	"strings"
	"testing"
)

func TestStandardFolders(t *testing.T) {
	c := newBridge(t).client()
	c.check(`LIST "" *`,
		`* LIST (\HasNoChildren) "/" INBOX`,
		`* LIST (\Archive \HasNoChildren) "/" "Archive"`,
		`* LIST (\Drafts \HasNoChildren) "/" "Drafts"`,
		`* LIST (\Junk \HasNoChildren) "/" "Junk"`,
		`* LIST (\HasNoChildren) "/" "Refused"`,
		`* LIST (\HasNoChildren) "/" "Requests"`,
		`* LIST (\Sent \HasNoChildren) "/" "Sent"`,
		`* LIST (\Trash \HasNoChildren) "/" "Trash"`)
	c.check(`LIST (SPECIAL-USE) "" (*r* INBOX)`, `* LIST … "Archive"`, `* LIST … "Drafts"`, `* LIST … "Trash"`)
	c.check(`LSUB "" inbox`, `* LSUB () "/" INBOX`)
	c.check(`LIST "" ""`, `* LIST (\Noselect) "/" ""`)
	c.check("CREATE sent", "NO [ALREADYEXISTS] …")
	c.check("DELETE INBOX", "NO [CANNOT] …")
	c.check("RENAME Sent Old", "NO [CANNOT] …")

	c.fill("INBOX", "one")
	c.do("RENAME INBOX Old")
	c.check(`LIST "" (INBOX Old) RETURN (STATUS (MESSAGES UNSEEN))`,
		"* LIST … INBOX", "* STATUS INBOX (MESSAGES 0 UNSEEN 0)", `* LIST … "Old"`, `* STATUS "Old" (MESSAGES 1 UNSEEN 1)`)
}

func TestHierarchy(t *testing.T) {
	c := newBridge(t).client("CREATE p/q/r", "CREATE P/s/", "CREATE inbox/kept", "SUBSCRIBE p/q/r", "SUBSCRIBE p/gone")
	c.check(`LIST "" p*`,
		`* LIST (\Noselect \HasChildren) "/" "…"`, `* LIST (\Noselect \HasChildren) "/" "…/q"`,
		`* LIST (\HasNoChildren) "/" "…/q/r"`, `* LIST (\HasNoChildren) "/" "…/s"`)
	c.check(`LIST INBOX/ %`, `* LIST (\HasNoChildren) "/" "INBOX/kept"`)
	c.check(`LSUB "" p/%`, `* LSUB (\Noselect) "/" "…/gone"`, `* LSUB (\Noselect) "/" "…/q"`)
	c.check(`LIST (SUBSCRIBED RECURSIVEMATCH) "" p/%`,
		`* LIST (\NonExistent \Subscribed \HasNoChildren) "/" "…/gone"`, `* LIST (\NonExistent \HasChildren) "/" "…/q" (CHILDINFO ("SUBSCRIBED"))`)
	c.check("SELECT p", "NO [NONEXISTENT] …")
	c.check("APPEND p "+literal(mail("one")), "NO [TRYCREATE] …")
	c.check("RENAME p/s p/q/r", "NO [ALREADYEXISTS] …")
	c.do("RENAME p x", "DELETE x/s")
	c.check(`LIST "" x*`, `* LIST … "x"`, `* LIST … "x/q"`, `* LIST … "x/q/r"`)
	c.check("DELETE x/s", "NO [NONEXISTENT] …")
	c.check("CREATE "+strings.Repeat("n", 3000), "NO [CANNOT] …")

	c.do("CREATE " + strings.Repeat("a", 190))
	c.check(`LIST "" ` + strings.Repeat("*a%", 90) + "b")
	c.check(`LIST "" `+strings.Repeat("*", 5000), "NO [LIMIT] …")
}

func TestNamesInBothEncodings(t *testing.T) {
	b := newBridge(t)
	old := b.client("CREATE Gr&APwA3w-e")
	for _, capability := range []string{"UTF8=ACCEPT", "IMAP4rev2"} {
		c := b.client("ENABLE "+capability, `CREATE "A&B ü"`)
		c.fill(`"A&B ü"`, "one")
		c.check(`LIST "" ("A&*" "Grüße")`, `* LIST … "A&B ü"`, `* LIST … "Grüße"`)
		c.check(`STATUS "A&B ü" (MESSAGES)`, `* STATUS "A&B ü" (MESSAGES 1)`)
		old.check(`LIST "" A&-*`, `* LIST … "A&-B &APw-"`)
		c.do(`DELETE "A&B ü"`)
	}
}

func TestTheSelectedFolderChanges(t *testing.T) {
	b := newBridge(t)
	c := b.client("CREATE a")
	c.fill("a", "one")
	other, idle := b.client("SELECT a"), b.client("SELECT a")
	c.do("SELECT a", "RENAME a b")
	other.check("FETCH 1 UID", "* 1 FETCH (UID 1)")
	idle.say("a IDLE")
	idle.hear("+ …")

	c.check("DELETE b")
	c.check("FETCH 1 UID", "NO [NONEXISTENT] …")
	c.do("CLOSE", "CREATE b")
	idle.hearEnd("* BYE …")
	other.say("a NOOP")
	other.hearEnd("* BYE …")
}
