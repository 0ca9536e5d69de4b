-- One row a flag that is raised, reviewed or resolved, with its status.
WITH current_flags AS (  -- without those that gave way to a flag of another kind
    FROM known_flags
    QUALIFY last_run_id = max(last_run_id) OVER (PARTITION BY subject, topic)
),

judged AS (
    SELECT
        flags.*,
        review_number,
        change,
        CASE
            WHEN decision IS NULL THEN unreviewed_status
            WHEN topic <> 'floors' THEN CASE
                WHEN unreviewed_status = 'resolved' AND decision <> 'confirm' THEN 'resolved'
                -- The value ends in the scan's year: it stood in one, and a later one shows ground.
                WHEN topic = 'existence' THEN CASE
                    WHEN decision = 'confirm' AND flags.recorded_value > review.recorded_value
                        THEN 'reopened'
                END
                WHEN decision <> 'visit' AND flags.recorded_value <> review.recorded_value
                    THEN if(is_raised, 'reopened', 'resolved')
            END
            WHEN review.building_id IS NULL THEN 'resolved'  -- the building is gone
            WHEN change IS NOT NULL THEN 'reopened'
            WHEN given_floors = corrected_floors THEN 'resolved'
            WHEN decision = 'visit' AND NOT is_raised AND given_floors <> review.recorded_floors
                THEN 'resolved'
        END AS overtaken,
        coalesce(
            overtaken,
            MAP {'confirm': 'dismissed', 'correct': 'corrected', 'visit': 'visit'}[decision]
        ) AS status
    FROM current_flags AS flags LEFT JOIN standing_reviews AS review USING (subject, topic)
)

SELECT
    flag_id,
    building_id,
    kind,
    -- Where the latest build raised no doubt, an earlier one's score and words no longer hold.
    CASE
        WHEN status IN ('dismissed', 'corrected', 'resolved') THEN 0
        WHEN NOT is_raised THEN least(score, 0.3)
        ELSE score
    END AS score,
    if(is_raised, '', 'earlier: ') || reason || coalesce('. Since the review, ' || change, '')
        AS reason,
    status,
    geom,
    recorded_value,
    judged_height,
    review_number
FROM judged
WHERE status IS NOT NULL
ORDER BY 4 DESC, building_id, flag_id
