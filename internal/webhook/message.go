package webhook

import (
	"strings"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"allot/internal/desk"
	"allot/internal/store"
)

// maxBatchBytes ends a batch of large events early. The event that passes it is the last.
const maxBatchBytes = desk.MaxPageBytes

// message is what one POST carries.
type message struct {
	id   string
	body []byte
}

// firstBatch returns as many of the records as go in one message.
func firstBatch(sub store.Subscription, records []*desk.Record) []*desk.Record {
	n := 0
	for size := 0; n < min(len(records), int(sub.BatchSize)) && size < maxBatchBytes; n++ {
		size += len(records[n].Line())
	}
	return records[:n]
}

// messageOf has one shape for a subscription, however few the records. A batch's id follows from its events' ids alone.
func messageOf(sub store.Subscription, records []*desk.Record) message {
	if sub.BatchSize == 1 {
		return message{records[0].EventID.String(), records[0].Line()}
	}
	ids, body := make([]byte, 0, len(uuid.Nil)*len(records)), []byte(`{"events":[`)
	for i, record := range records {
		if i > 0 {
			body = append(body, ',')
		}
		ids, body = append(ids, record.EventID[:]...), append(body, record.Line()...)
	}
	return message{uuid.NewSHA1(uuid.Nil, ids).String(), append(body, "]}"...)}
}

// signatures returns one for each secret that is in force, the newest first.
func (m message) signatures(sub store.Subscription, now time.Time) (string, error) {
	var all []string
	for _, secret := range sub.Secrets() {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return "", err
		}
		signature, err := signer.Sign(m.id, now, m.body)
		if err != nil {
			return "", err
		}
		all = append(all, signature)
	}
	return strings.Join(all, " "), nil
}
