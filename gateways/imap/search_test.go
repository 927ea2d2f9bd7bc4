package imap_test

import (
	"strings"
	"testing"
)

func TestSearch(t *testing.T) {
	c := newBridge(t).client("SELECT INBOX")
	c.fill("INBOX", "gone")
	c.do(`STORE 1 FLAGS \Deleted`, "EXPUNGE",
		`APPEND INBOX (\Seen) "01-Mar-2020 23:30:00 -0800" `+literal("From: Ann <ann@x.example>\r\nDate: 1 Jan 2019 00:30 +0900\r\nSubject: Plums\r\n\r\nДобрый день\r\n"),
		`APPEND INBOX (k) "02-Mar-2020 00:30:00 +0900" `+literal("To: ann@x.example\r\nX-Tag:\r\nSubject: Pears\r\n\r\nplums too"+strings.Repeat(" and more", 100)),
		"COPY 1 INBOX")
	for keys, want := range map[string]string{
		"ALL": " 1 2 3", "2:*": " 2 3", "9": "", "UID 3,9:*": " 2 3", "UID 1": "",
		"SEEN": " 1 3", "UNSEEN KEYWORD K": " 2", "UNKEYWORD k NOT 1": " 3", "OLD": "",
		"ON 1-Mar-2020": " 1 3", "SINCE 2-Mar-2020": " 2", "BEFORE 1-Mar-2020": "",
		"SENTON 1-Jan-2019": " 1 3", "SENTSINCE 2-Mar-2020": " 2", "SENTBEFORE 1-Jan-2019": "",
		"LARGER 500": " 2", "SMALLER 500": " 1 3", "LARGER 0": " 1 2 3", "SMALLER 0": "", "NOT (SMALLER 0)": " 1 2 3", `SUBJECT " SMALLER 0 "`: "",
		"FROM ann": " 1 3", "TO ANN@": " 2", "CC ann": "", `HEADER x-tag ""`: " 2",
		"BODY lum": " 2", "TEXT lum": " 1 2 3", "CHARSET UTF-8 BODY " + literal("ДОБР"): " 1 3",
		"OR SUBJECT pears 3": " 2 3", "NOT OR (SEEN 1) BODY plums": " 3", "OR NOT ALL (TEXT plums (UNSEEN))": " 2",
	} {
		c.check("SEARCH "+keys, "* SEARCH"+want)
	}
	c.check("UID SEARCH RETURN (MIN MAX COUNT ALL) SEEN", `* ESEARCH (TAG "t") UID ALL 2,4 MIN 2 MAX 4 COUNT 2`)
	c.check("SEARCH CHARSET KOI8-R ALL", "NO [BADCHARSET] …")
	c.check("SEARCH ON never", "BAD …")
	c.check("SEARCH"+strings.Repeat(" SEEN", 1001), "NO [LIMIT] …")

	c.check("SEARCH RETURN (SAVE) SEEN")
	c.check("FETCH $ UID", "* 1 FETCH (UID 2)", "* 3 FETCH (UID 4)")
	c.check("SEARCH RETURN (SAVE MAX) $", `* ESEARCH (TAG "t") MAX 3`)
	c.check("UID SEARCH UID $", "* SEARCH 4")
	c.do("MOVE $ Trash")
	c.check("FETCH $ UID")
}
