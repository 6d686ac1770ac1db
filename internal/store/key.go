package store

import (
	"context"
	"time"

	"github.com/uptrace/bun"
)

// Key is an API key without its secret.
type Key struct {
	ID, Name, Role string
	// Hash is the SHA-256 of the secret, in hex.
	Hash      string
	CreatedAt time.Time
	RevokedAt *time.Time
}

const insertKeySQL = `INSERT INTO api_keys (id, name, role, hash) SELECT ?, ?, ?, ? `

// AddKey stores a key.
func (s *Store) AddKey(ctx context.Context, key Key) error {
	_, err := s.exec(ctx, insertKeySQL+`ON CONFLICT (hash) DO NOTHING`, key.ID, key.Name, key.Role, key.Hash)
	return err
}

// AddFirstKey stores a key if there has never been one. Of nodes that start
// together, only one succeeds.
func (s *Store) AddFirstKey(ctx context.Context, key Key) (added bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = s.db.RunInTx(ctx, nil, func(ctx context.Context, tx bun.Tx) error {
		if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '1s'; LOCK api_keys IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		result, err := tx.ExecContext(ctx, insertKeySQL+`WHERE NOT EXISTS (SELECT FROM api_keys)`, key.ID, key.Name, key.Role, key.Hash)
		if err != nil {
			return err
		}
		n, err := result.RowsAffected()
		added = n == 1
		return err
	})
	return added, err
}

// Keys returns every key, oldest first.
func (s *Store) Keys(ctx context.Context) (keys []Key, err error) {
	err = scan(ctx, s.db.NewRaw(`SELECT * FROM api_keys ORDER BY created_at, id`), &keys)
	return keys, err
}

// RevokeKey revokes the key with that id.
func (s *Store) RevokeKey(ctx context.Context, id string) error {
	_, err := s.exec(ctx, `UPDATE api_keys SET revoked_at = now() WHERE id = ? AND revoked_at IS NULL`, id)
	return err
}
