package asking

import (
	"slices"
	"strconv"
	"strings"

	"example.org/ums/ta/wire"
)

// upkeep has the requests by which the members of a tree know each other and keep the
// directory's ring, whatever their users do. Those name servers. Puts, reads and
// streams through the tree are not among them, since a query could cause those.
var upkeep = []string{wire.Roll.Name, wire.RingSurvey.Name, wire.RingCompare.Name, wire.RingFetch.Name, wire.RingMend.Name}

// frame is one line of the transport, with its payload if it has one.
type frame struct {
	text string
	// op is set for a request. Tag is the reply subject of a request, or of a reply.
	op, tag string
}

func frames(stream string) (all []frame) {
	for {
		line, _, whole := strings.Cut(stream, "\r\n")
		if !whole {
			return all
		}
		var f frame
		end := len(line) + 2
		if words := strings.Fields(line); len(words) == 4 && (words[0] == "PUB" || words[0] == "MSG") {
			size, _ := strconv.Atoi(words[3])
			end = min(end+size+2, len(stream))
			if subject := strings.Split(words[1], "."); words[0] == "PUB" {
				f.op, f.tag = subject[len(subject)-1], words[2]
			} else {
				f.tag = strings.Join(subject[:len(subject)-1], ".")
			}
		}
		f.text, stream = stream[:end], stream[end:]
		all = append(all, f)
	}
}

// besidesUpkeep returns a stream without the requests of upkeep and their replies. Of a
// connection that has served nothing else, it leaves out the login too.
func (s *stream) besidesUpkeep() string {
	own := frames(s.String()) // first, so that every reply's request has been recorded
	exempt, other := map[string]bool{}, false
	for _, f := range frames(s.requests.String()) {
		exempt[f.tag] = slices.Contains(upkeep, f.op)
		other = other || f.op != "" && !exempt[f.tag]
	}
	var rest strings.Builder
	for _, f := range own {
		if other && !exempt[f.tag] {
			rest.WriteString(f.text)
		}
	}
	return rest.String()
}
