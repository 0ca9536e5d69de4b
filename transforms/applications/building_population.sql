SELECT building_id FROM buildings
