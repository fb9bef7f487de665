-- About 1,000 row changes a second for 20 seconds, each with the time of its statement.
DELIMITER //
CREATE PROCEDURE trickle() BEGIN
  DECLARE step INT DEFAULT 0;
  WHILE step < 2000 DO
    UPDATE user_account SET phone = concat('t', unix_timestamp(sysdate(6))) WHERE id BETWEEN step * 10 + 1 AND step * 10 + 10;
    DO sleep(0.01);
    SET step = step + 1;
  END WHILE;
END//
CALL trickle()//
